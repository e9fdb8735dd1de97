from datetime import date
from decimal import Decimal

from kestrel.previews.declaring import mail_sample
from kestrel.previews.made_up import DAY, MANDATE, PAY, SUPPLIER, worded

AMOUNT = Decimal("95.00")
ASKING = {"supplier": SUPPLIER, "pay": PAY}
PAYMENT = {"amount": AMOUNT, "bank_amount": AMOUNT, "is_refund": False}
OPEN_AGAIN = worded("Invoice INV-0000412 is open again.", "Factuur INV-0000412 staat weer open.")

mail_sample(
    "failed_payment",
    "When the bank returns a debit or a refund.",
    payment=PAYMENT,
    sentences=[OPEN_AGAIN],
    **ASKING,
)
mail_sample(
    "recalled_payment",
    "When a payment is taken back.",
    payment={"amount": AMOUNT},
    sentences=[OPEN_AGAIN],
    **ASKING,
)
mail_sample(
    "payment_plan",
    "When staff agree a payment plan.",
    plan={
        "amount": 2 * AMOUNT,
        "terms": {"all": [{"due_on": date(2027, n, 1), "amount": AMOUNT} for n in (4, 5)]},
    },
    items=[{"entry": {"reference": "INV-0000412"}}],
    mandate=MANDATE,
    supplier=SUPPLIER,
    pay=PAY,
)
mail_sample(
    "reminder",
    "When an invoice is overdue: the first, the second and the last time.",
    customer={"is_household": True},
    reminder={"level": 1, "amount": AMOUNT, "pay_by": date(2027, 3, 22)},
    debts=[{"reference": "INV-0000412", "item": {"due_on": DAY}, "left": AMOUNT}],
    references="INV-0000412",
    is_debited=False,
    **ASKING,
)
