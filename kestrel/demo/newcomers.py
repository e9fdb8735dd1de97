"""Sign-ups in several states, and a list from the hub that does not quite agree."""

import io
from datetime import date, datetime

from django.db import transaction
from django.utils import timezone

from apps.contracts import operations as contracts
from apps.contracts.queries import contracts_on
from apps.contracts.schemas import SharedGridFeesForm
from apps.switching import operations as switching
from apps.switching.gateways.practice import LOST_NUMBER, REJECTED_NUMBER
from apps.switching.schemas import SignUpIn
from kestrel.core.periods import DAY, add_months
from kestrel.core.uploads import Upload
from kestrel.demo.households import Household, Meter

GRID_FEES = {"3x25A": "1.08", "G4": "0.57"}

# Each with their house number, and whether they have followed the link in their mail.
NEWCOMERS = [
    (Household(91, "Tureluur", "dual", 2600), LOST_NUMBER, True),
    (Household(92, "Kraai", "single", 2100), REJECTED_NUMBER, True),
    (Household(93, "Winterkoning", "single", 3200), "7", False),
]


@transaction.atomic
def sign_up(*, now: datetime) -> None:
    today = timezone.localdate(now)
    contracts.set_shared_grid_fees(
        [_shared_fee(*each, starts_on=add_months(today, -24)) for each in GRID_FEES.items()]
    )
    for home, number, email_checked in NEWCOMERS:
        person = {"name": f"Demo {home.bird}", "email": home.email, "language": home.language}
        street = {"street": "Duinweg", "postcode": "2011 CD", "city": "Haarlem"}
        form = {
            "customer": person | {"iban": home.iban, "mandateSignedOn": today},
            "address": street | {"number": number},
            "from": today + 7 * DAY,
            "supplies": [{"product": home.product, "yearlyUse": home.kwh}],
        }
        switching.submit(SignUpIn.model_validate(form), email_checked=email_checked, now=now)


def _shared_fee(capacity: str, per_day: str, *, starts_on: date) -> SharedGridFeesForm:
    """The practice market gives a new connection the operator that has such fees."""
    fees = [{"from": starts_on, "perDay": per_day}]
    tariff = {"gridOperator": "Demo Grid", "capacity": capacity}
    return SharedGridFeesForm.model_validate(tariff | {"fees": fees})


def reconcile(*, now: datetime) -> None:
    """The hub lacks one of our connections, and has one that nobody is billed for."""
    today = timezone.localdate(now)
    _, *eans = contracts_on(today).order_by("-connection").values_list("connection", flat=True)
    table = "\n".join(["ean", *eans, Meter(9900, 0).ean])
    switching.reconcile(Upload("hub.csv", io.BytesIO(table.encode())), on=today, now=now)
