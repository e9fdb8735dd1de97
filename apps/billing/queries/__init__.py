"""What other apps may read about invoices, and what they may have rated."""

from apps.billing.cycle.estimates import Caveat
from apps.billing.rating.kinds import Counts
from apps.billing.rating.lines import Line
from apps.billing.rating.terms import CannotRate
from apps.billing.sharing.pools import recent_pools

from .advice import Advice, instalment_advice
from .audit import audit
from .costs import CostPoint, Costs, costs
from .exit_fee import ExitFee, estimate_exit_fee, exit_fee_for
from .explain import NoSuchLine, explain, explain_to_customer
from .previews import Estimator, preview, previews
from .quotes import Home, Quote, quote
from .readiness import lacks, still_to_settle
from .records import NoSuchInvoice, bill_run, holds, invoice, invoices, supplier, tax_rows
from .shared import Shared, memberships_from, shared_volumes
from .tariffs import ExtraPrice, QuarterPrice, Tariff, UnitPrice, window_masks
from .typical_year import OwnYear
from .unbilled import Unbilled, unbilled

__all__ = [
    "Advice",
    "CannotRate",
    "Caveat",
    "CostPoint",
    "Costs",
    "Counts",
    "Estimator",
    "ExitFee",
    "ExtraPrice",
    "Home",
    "Line",
    "NoSuchInvoice",
    "NoSuchLine",
    "OwnYear",
    "QuarterPrice",
    "Quote",
    "Shared",
    "Tariff",
    "Unbilled",
    "UnitPrice",
    "audit",
    "bill_run",
    "costs",
    "estimate_exit_fee",
    "exit_fee_for",
    "explain",
    "explain_to_customer",
    "holds",
    "instalment_advice",
    "invoice",
    "invoices",
    "lacks",
    "memberships_from",
    "preview",
    "previews",
    "quote",
    "recent_pools",
    "shared_volumes",
    "still_to_settle",
    "supplier",
    "tax_rows",
    "unbilled",
    "window_masks",
]
