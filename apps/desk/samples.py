from datetime import date
from decimal import Decimal

from kestrel.previews.declaring import mail_sample
from kestrel.previews.made_up import CONNECTION, SUPPLIER

DECISION = {"amount": Decimal("285.00"), "ends_on": date(2027, 4, 1)}

mail_sample(
    "arrears_offer",
    "When staff offer a payment plan. It is the evidence of that, and of pointing to debt help.",
    customer={"is_household": True},
    amount=DECISION["amount"],
    terms=6,
    each=Decimal("47.50"),
    supplier=SUPPLIER,
)
mail_sample(
    "supply_ends",
    "When staff decide to end supply for debt.",
    customer={"is_household": True},
    decision=DECISION,
    connections=[CONNECTION],
    references="INV-0000412",
    supplier=SUPPLIER,
)
mail_sample(
    "supply_goes_on",
    "When an end of supply for debt is taken back.",
    decision=DECISION,
    supplier=SUPPLIER,
)
