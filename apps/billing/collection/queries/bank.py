"""The ledger beside the bank's own balances."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db.models import Max, Sum

from apps.billing.collection.models import BankStatement
from apps.billing.ledger.models import Posting, Role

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


def known_until() -> date | None:
    """The last day of which payments have been imported."""
    last: date | None = BankStatement.objects.aggregate(day=Max("last_day"))["day"]
    return last


def difference(account: str) -> Difference | None:
    """Between the ledger and the account's latest closing balance, if they differ."""
    statements = BankStatement.objects.filter(account=account)
    last_day = statements.aggregate(day=Max("last_day"))["day"]
    booked = _total(role=Role.BANK, detail=account)
    # Statements of one day can arrive in any order, so any of them may be the last.
    latest = list(statements.filter(last_day=last_day).order_by("-pk"))
    if any(statement.closing == booked for statement in latest) or latest[0].closing is None:
        return None
    return Difference(latest[0], latest[0].closing, booked)


def audit() -> Iterator[str]:
    """Call it in one snapshot, or an import that runs meanwhile shows as a fault."""
    for account in sorted(set(BankStatement.objects.values_list("account", flat=True))):
        if found := difference(account):
            yield str(found)
    waiting = unmatched_lines().aggregate(total=Sum("amount", default=ZERO))["total"]
    if waiting != (booked := -_total(role=Role.UNMATCHED)):
        yield f"The unmatched payments add up to {waiting}, but the ledger has {booked}."


def _total(**where: str) -> Decimal:
    total: Decimal = Posting.objects.filter(**where).aggregate(sum=Sum("amount", default=ZERO))[
        "sum"
    ]
    return total
