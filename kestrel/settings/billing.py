"""Invoices, bill runs and reports. See docs/reference/billing.md."""

from decimal import Decimal

from .environment import env

# How many days after its issue an invoice is due.
KESTREL_PAYMENT_DAYS = env.int("KESTREL_PAYMENT_DAYS", default=14)
# A correction of less than this many euros, with VAT, waits for the next invoice or until it grows.
KESTREL_CORRECTION_THRESHOLD = Decimal(env.str("KESTREL_CORRECTION_THRESHOLD", default="0.50"))
# What invoice numbers start with. The count goes on when it changes.
KESTREL_INVOICE_PREFIX = env.str("KESTREL_INVOICE_PREFIX", default="INV-")
# How many contracts a bill run handles in one transaction.
KESTREL_BILL_BATCH = env.int("KESTREL_BILL_BATCH", default=500)
# The worker makes a portfolio or margin report if contracts x (months + 6) is more than this.
KESTREL_REPORT_CONTRACT_MONTHS = env.int("KESTREL_REPORT_CONTRACT_MONTHS", default=18_000)
