from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from apps.billing.documents.queries import SECTIONS, Section, sections_data
from kestrel.core.notation import day, euros
from kestrel.core.periods import Period
from kestrel.previews.declaring import document_sample, mail_sample
from kestrel.previews.made_up import (
    ADDRESS,
    CONNECTION,
    CONTRACT,
    CUSTOMER,
    DAY,
    PRODUCT,
    SUPPLIER,
    link,
    worded,
)

VARIABLE = {"code": "variabel", "name": "Stroom Variabel"}
SIGNED = {"contracts": [CONTRACT], "withdraw_until": date(2026, 2, 14), "attaches": "contract.pdf"}
LOG_IN = {"link": link("/password/sample/link/"), "days": 3}

mail_sample(
    "check_address",
    "When a visitor signs up.",
    link=link("/join/follow/sample/"),
    name=SUPPLIER["name"],
)
mail_sample("welcome", "When the market confirms a sign-up.", **SIGNED)
mail_sample("product_changed", "When a customer chooses another product.", **SIGNED)
mail_sample(
    "change_withdrawn",
    "When a customer withdraws a change of product.",
    contract=CONTRACT | {"follows": {"product": VARIABLE}},
)
mail_sample("invitation", "When a customer is invited to the portal.", **LOG_IN)
mail_sample("new_password", "When a customer asks for a new password.", **LOG_IN)
mail_sample(
    "renewal",
    "Some time before a fixed term ends.",
    contract=CONTRACT | {"product": PRODUCT | {"rolls_over_to": VARIABLE}},
    offers=[
        {
            "volumes": worded("2,900 kWh a year", "2.900 kWh per jaar"),
            "summary": worded("Stroom Vast: €95 a month", "Stroom Vast: € 95 per maand"),
            "caveats": [],
        }
    ],
    link=link("/product/"),
)
mail_sample(
    "reading_wanted",
    "When a meter has to be read by hand, and as a reminder of that.",
    day=DAY,
    reminds=False,
    is_past=False,
    occasion="leaving",
    connections=[CONNECTION],
)
mail_sample(
    "monthly_use",
    "After each month.",
    month=Period(date(2027, 2, 1), DAY),
    uses=[
        {
            "connection": CONNECTION,
            "row": {
                "point": {"has_figures": True},
                "imported": Decimal("241.508"),
                "exported": Decimal("38.112"),
                "earlier": {"imported": Decimal("256.930")},
                "notes": [],
            },
            "cost": {"total": Decimal("88.41"), "caveats": []},
        }
    ],
)


def _contract() -> dict[str, object]:
    parties = [(_("Supplier"), SUPPLIER["name"]), (_("Customer"), CUSTOMER["name"])]
    supply = [(_("Address"), ADDRESS), ("EAN", CONNECTION["ean"]), (_("First day"), day(DAY))]
    sections = [
        Section(_("Between"), facts=parties),
        Section(_("Electricity") + f": {PRODUCT['name']}", facts=supply),
        Section(
            _("Expected cost of the first year"),
            amounts=[(_("Supply"), "2900 kWh", euros(942)), (_("VAT"), "", euros(198))],
            total=(_("Total"), "", euros(1140)),
            paragraphs=[_("You pay for what you really use. Taxes and grid fees can change.")],
            level=2,
        ),
    ]
    return sections_data(_("Your energy contract"), sections, footer="CT-2087")


document_sample("contract", "What a customer has signed, in short.", SECTIONS, _contract)
