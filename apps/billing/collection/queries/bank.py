"""The ledger beside the bank's own balances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Max, QuerySet, Sum

from apps.billing.collection.models import BankAccount, BankEntry, BankLine, BankStatement
from apps.billing.collection.sepa.calendar import business_day_from
from apps.billing.ledger.models import Item, Posting, Role
from apps.billing.models import Supplier
from kestrel.core.periods import DAY

from .entries import standing_statements, twins
from .work import unmatched_lines

ZERO = Decimal("0.00")


@dataclass(frozen=True)
class Difference:
    statement: BankStatement
    closing: Decimal
    booked: Decimal

    def __str__(self) -> str:
        return (
            f"Statement {self.statement} closes at {self.closing}, but the ledger has "
            f"{self.booked} for that account. A statement may be missing."
        )


@dataclass(frozen=True, kw_only=True)
class Booked:
    """A transaction, and whom it went to."""

    booked_on: date
    amount: Decimal
    name: str
    text: str
    match: BankLine.Match
    customer: str | None
    customer_name: str | None

    def __str__(self) -> str:
        to = f": {self.customer_name} ({self.customer})" if self.customer else ""
        told = " ".join(filter(None, [self.name, self.text[:60]]))
        return f"{self.booked_on} {self.amount} {told} → {self.match.label}{to}"


def as_booked(lines: Sequence[BankLine]) -> list[Booked]:
    """Those that wait for staff come first."""
    items = Item.objects.filter(pk__in=[line.item_id for line in lines if line.item_id])
    owners = {pk: owner for pk, *owner in items.values_list("pk", "customer", "customer__name")}
    return [
        Booked(
            booked_on=line.booked_on,
            amount=line.amount,
            name=line.name,
            text=line.text,
            match=BankLine.Match(line.match),
            customer=customer,
            customer_name=customer_name,
        )
        for line in sorted(lines, key=lambda line: line.match != BankLine.Match.NONE)
        for customer, customer_name in [owners.get(line.item_id or 0, (None, None))]
    ]


def known_until() -> date | None:
    """The last day of which payments have been imported. A camt.054 shows only some of them."""
    last: date | None = _full_statements().aggregate(day=Max("last_day"))["day"]
    return last


def accounts_behind(day: date) -> list[str]:
    """Those whose statements stop before a business day up to this one. That of the invoices
    counts from the start, and any other from its first statement."""
    reached = dict(_full_statements().values_list("account").annotate(Max("last_day")))
    own = set(Supplier.objects.values_list("iban", flat=True))
    listed = reached.keys() & BankAccount.objects.values_list("number", flat=True)
    return sorted(
        account
        for account in own | listed
        if account not in reached or business_day_from(reached[account] + DAY) <= day
    )


def opening_balance(account: str) -> Decimal:
    """What the account had before the earliest entry that is booked."""
    statements = _full_statements().filter(account=account).exclude(opening=None)
    first = statements.order_by("first_day", "last_day", "pk").first()
    if not first:
        return ZERO
    # Statements of one day can arrive in any order, so follow their balances back.
    same_day = statements.filter(first_day=first.first_day, last_day=first.last_day)
    closings = {each.closing for each in same_day if each.closing != each.opening}
    first = next((each for each in same_day.order_by("pk") if each.opening not in closings), first)
    earlier = BankEntry.objects.filter(account=account, booked_on__lt=first.last_day)
    earlier = earlier.filter(booked_on__lte=first.first_day).exclude(statements__in=statements)
    return (first.opening or ZERO) - _sum(earlier)


def difference(account: str) -> Difference | None:
    """Between the ledger and the account's latest closing balance, if they differ."""
    return _difference(account, _sum(Posting.objects.filter(role=Role.BANK, detail=account)))


def statements_after_a_gap() -> QuerySet[BankStatement]:
    """The latest of each account whose closing balance the ledger does not reach."""
    accounts = set(standing_statements().values_list("account", flat=True).distinct())
    found = filter(None, map(difference, accounts))
    return BankStatement.objects.filter(pk__in=[each.statement.pk for each in found])


def audit() -> Iterator[str]:
    """Call it in one snapshot, or an import that runs meanwhile shows as a fault."""
    for account in sorted(set(standing_statements().values_list("account", flat=True))):
        if found := difference(account):
            yield str(found)
        # By the entries alone, since a difference that staff booked hides a repeat in the ledger.
        entries = BankEntry.objects.filter(account=account)
        if _difference(account, opening_balance(account) + _sum(entries)):
            for first, second in twins(entries):
                yield (
                    f"The entry of {first} on {account} seems to be booked twice: as bank"
                    f" transaction {first.pk} of statement {first.statement.reference}, and as"
                    f" {second.pk} of statement {second.statement.reference}."
                )
    waiting = _sum(unmatched_lines())
    if waiting != (booked := -_sum(Posting.objects.filter(role=Role.UNMATCHED))):
        yield f"The unmatched payments add up to {waiting}, but the ledger has {booked}."


def _difference(account: str, booked: Decimal) -> Difference | None:
    statements = _full_statements().filter(account=account)
    last_day = statements.aggregate(day=Max("last_day"))["day"]
    if last_day is None:
        return None
    since = BankEntry.objects.filter(account=account, booked_on__gte=last_day)
    booked -= _sum(since.exclude(statements__is_notification=False))
    # Statements of one day can arrive in any order, so any of them may be the last.
    latest = list(statements.filter(last_day=last_day).order_by("-pk"))
    if any(statement.closing == booked for statement in latest) or latest[0].closing is None:
        return None
    return Difference(latest[0], latest[0].closing, booked)


def _full_statements() -> QuerySet[BankStatement]:
    return standing_statements().filter(is_notification=False)


def _sum(rows: QuerySet[Any]) -> Decimal:
    total: Decimal = rows.aggregate(total=Sum("amount", default=ZERO))["total"]
    return total
