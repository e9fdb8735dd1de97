"""What the accountant decides: the codes, and when a month is done."""

from datetime import date, datetime

from django.db import connection, transaction
from django.utils import timezone

from apps.billing.ledger.models import Account, ClosedMonth
from kestrel.core.periods import Period
from kestrel.core.refusals import Conflict, NotFound


class NoSuchAccount(NotFound):
    pass


class MonthNotOver(Conflict):
    pass


class MonthAlreadyClosed(Conflict):
    pass


def rename_account(role: str, *, code: str, name: str) -> Account:
    """Postings name a role, so the new code holds for earlier ones too."""
    if not Account.objects.filter(role=role).update(code=code, name=name):
        roles = ", ".join(Account.objects.values_list("role", flat=True))
        raise NoSuchAccount(f"No account has the role {role!r}. The roles are {roles}.")
    return Account.objects.get(role=role)


@transaction.atomic
def close_month(day: date, *, now: datetime) -> ClosedMonth:
    """Closes the month of this day, and all before it."""
    month = Period.month_of(day)
    if month.end > timezone.localdate(now):
        raise MonthNotOver(f"{day:%B %Y} is not over yet.")
    with connection.cursor() as cursor:
        # Waits for those who are booking, so that nothing lands in the month after it closed.
        cursor.execute("LOCK ledger_posting IN SHARE ROW EXCLUSIVE MODE")
    if ClosedMonth.objects.filter(ends_on__gte=month.end).exists():
        raise MonthAlreadyClosed(f"{day:%B %Y} is closed already.")
    return ClosedMonth.objects.create(ends_on=month.end, closed_at=now)
