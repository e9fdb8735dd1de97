"""Giving debts up, and taking that back. Both carry the VAT that was in the debts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction

from django.db import transaction
from django.db.models import Q, QuerySet, Sum

from apps.billing.ledger.models import Item, Kind, Posting, Recovery, Role
from apps.billing.ledger.queries import standing, written_off
from apps.billing.ledger.queries.clearings import Pair
from kestrel.core.money import cents

from .clearing import clear, last_changed_on, lock_items, unclear
from .journal import NewEntry, NewPosting, insert

ZERO = Decimal("0.00")


@transaction.atomic(savepoint=False)
def write_off(amounts: Mapping[int, Decimal], *, reason: str, on: date) -> None:
    """So much of each of these debts of one customer, in one entry."""
    debts = lock_items(amounts)
    amounts = {pk: min(amount, debts[pk].open) for pk, amount in amounts.items()}
    if not (total := sum(amounts.values(), ZERO)):
        return
    shares = [
        posting
        for pk, amount in amounts.items()
        for posting in _undoing(debts[pk], amount, cost=Role.WRITE_OFFS)
    ]
    entry = NewEntry(
        kind=Kind.WRITE_OFF,
        dated_on=on,
        customer_id=debts[min(debts)].customer_id,
        description=reason,
        postings=[NewPosting(role=Role.RECEIVABLES, amount=-total), *shares],
    )
    [credit] = insert([entry])
    most = {(debt, credit): amount for debt, amount in amounts.items()}
    clear(list(most), on=on, at_most=most)


@transaction.atomic(savepoint=False)
def take_back_write_offs(amounts: Mapping[Pair, Decimal], *, reason: str = "", on: date) -> None:
    """Opens each debt again, for that much of its write-off."""
    unclear(amounts, on=on)
    for credit in lock_items(credit for _, credit in amounts).values():
        reverse(credit, reason=reason, on=on)


@transaction.atomic(savepoint=False)
def reverse(credit: Item, *, reason: str = "", on: date) -> None:
    """Takes back what is open of a write-off or of goodwill, with an entry of the same kind."""
    kind = Kind(credit.entry.kind)
    cost = Role.WRITE_OFFS if kind == Kind.WRITE_OFF else Role.GOODWILL
    before = sum(standing(Q(credit=credit, debt__entry__kind=kind)).values(), ZERO)
    entry = NewEntry(
        kind=kind,
        dated_on=max(on, credit.entry.dated_on),
        customer_id=credit.customer_id,
        description=reason,
        postings=[
            NewPosting(role=Role.RECEIVABLES, amount=-credit.open),
            *_undoing(credit, credit.open, cost=cost, after=-before),
        ],
    )
    [reversal] = insert([entry])
    clear([(reversal, credit.pk)], on=on)


@transaction.atomic(savepoint=False)
def recover(pairs: Sequence[Pair], *, on: date, at_most: Decimal | None = None) -> None:
    """Lets each credit pay what was written off of its debt. Other pairs are passed over."""
    given_up = {debt for debt, _ in written_off(Q(debt__in={debt for debt, _ in pairs}))}
    for debt, credit_id in (pair for pair in pairs if pair[0] in given_up):
        credit = lock_items([debt, credit_id])[credit_id]
        left = -credit.open if at_most is None else min(-credit.open, at_most)
        day, amounts = max(on, credit.entry.dated_on), {}
        for pair, amount in written_off(Q(debt=debt)).items():
            if (part := min(amount, left)) > 0:
                amounts[pair], left = part, left - part
        if total := sum(amounts.values(), ZERO):
            take_back_write_offs(amounts, on=day)
            clear([(debt, credit_id)], on=day, at_most={(debt, credit_id): total})
            Recovery.objects.create(debt_id=debt, credit=credit, amount=total)
            at_most = at_most and at_most - total


def restore_write_offs(items: QuerySet[Item]) -> None:
    """After money went back: what it had recovered is written off again, and a write-off whose
    debt is no more is taken back."""
    for recovery in Recovery.objects.filter(debt__in=items.filter(open__gt=0)).order_by("-pk"):
        debt = recovery.debt_id
        if not standing(Q(debt=debt, credit=recovery.credit_id)):
            write_off({debt: recovery.amount}, reason="", on=last_changed_on(debt))
            recovery.delete()
    loose = items.filter(open__lt=0, entry__kind=Kind.WRITE_OFF).values_list("pk", flat=True)
    for credit in lock_items(loose).values():
        reverse(credit, on=last_changed_on(credit.pk))


def _undoing(item: Item, amount: Decimal, *, cost: Role, after: Decimal = ZERO) -> list[NewPosting]:
    """The other side of taking this much off an item: its share of the VAT, and the rest as cost.

    With `after`, which was taken off before, the parts of an item add up to the whole.
    """
    postings = Posting.objects.filter(entry=item.pk).exclude(role=Role.RECEIVABLES)
    whole: dict[tuple[Role, Decimal | None], Decimal] = defaultdict(Decimal)
    for role, rate, total in postings.values_list("role", "vat_rate").annotate(Sum("amount")):
        whole[Role.VAT if role == Role.VAT else cost, rate] -= total
    before, until = (Fraction(part) / Fraction(item.amount) for part in (after, after + amount))
    shares = {
        key: cents(Fraction(total) * until) - cents(Fraction(total) * before)
        for key, total in whole.items()
    }
    largest = max(shares, key=lambda key: (key[0] == cost, abs(whole[key])))
    shares[largest] += amount - sum(shares.values())
    return [
        NewPosting(role=role, amount=share, vat_rate=rate)
        for (role, rate), share in shares.items()
        if share
    ]
