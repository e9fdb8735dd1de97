"""Links to pay by. One names debts, and asks what is open of them whenever it is followed."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise

from django.conf import settings
from django.core import signing
from django.db.models import QuerySet
from django.urls import reverse

from apps.billing.collection.models import OnlinePayment
from apps.billing.collection.position import Due, Position, total
from apps.billing.collection.providers import Provider, chosen_provider
from apps.billing.collection.sepa.text import listed
from apps.billing.ledger.models import Item
from apps.billing.ledger.queries import latest_rebills
from kestrel.core.refusals import NotFound

from .standing import position

SALT = "kestrel.pay"


class NoSuchLink(NotFound):
    pass


@dataclass(frozen=True)
class PayLink:
    item_ids: Collection[int]

    @property
    def token(self) -> str:
        """The steps between the ids, which stay short for the invoices of hundreds of sites."""
        steps = [b - a for a, b in pairwise([0, *sorted(set(self.item_ids))])]
        return signing.Signer(salt=SALT, sep="~").sign_object(steps, compress=True)

    @property
    def path(self) -> str:
        return reverse("portal:pay", args=[self.token])

    @property
    def url(self) -> str:
        return f"{settings.KESTREL_URL}{self.path}"

    @property
    def provider(self) -> Provider | None:
        return chosen_provider()


@dataclass(frozen=True)
class Payable:
    """`item_ids` are the debts that a link names, each as it stands now or as its rebill."""

    position: Position
    item_ids: Collection[int]

    @property
    def dues(self) -> Sequence[Due]:
        return self.position.payable(self.item_ids)

    @property
    def amount(self) -> Decimal:
        return total(due.amount for due in self.dues)

    @property
    def text(self) -> str:
        """What a transfer should state."""
        return listed(due.debt.reference or self.position.customer_id for due in self.dues)

    @property
    def at_bank(self) -> Decimal:
        named = [debt for debt in self.position.debts if debt.item.pk in self.item_ids]
        return total(amount for debt in named for amount in debt.at_bank.values())

    @property
    def link(self) -> PayLink | None:
        return PayLink({due.debt.item.pk for due in self.dues}) if self.dues else None


def payable_of(own: Position, dues: Iterable[Due]) -> Payable:
    return Payable(own, {due.debt.item.pk for due in dues})


def payable_by(token: str, *, today: date) -> Payable:
    try:
        ids = list(accumulate(signing.Signer(salt=SALT, sep="~").unsign_object(token)))
    except signing.BadSignature:
        ids = []
    owner = Item.objects.filter(pk__in=ids[:1], customer__anonymised_at=None)
    if not (customer_id := owner.values_list("customer", flat=True).first()):
        raise NoSuchLink("This is no link to pay by.")
    return Payable(position(customer_id, today=today), {*ids, *latest_rebills(ids).values()})


def online_payments() -> QuerySet[OnlinePayment]:
    return OnlinePayment.objects.all()
