"""The reports that come from the ledger alone, by the day of booking. Docstrings are shown."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet, Sum

from apps.billing.ledger.models import Account, Posting, Role
from apps.billing.ledger.queries import first_open_day
from apps.billing.reports.tables import Annotated, Row
from kestrel.core.periods import Period

ZERO = Decimal("0.00")
REVENUE = [Role.SUPPLY, Role.FEED_IN, Role.EXIT_FEES, Role.EXTRAS, Role.DISCOUNTS, Role.GOODWILL]

AGED_DEBT = """
WITH later AS (
    SELECT * FROM ledger_clearing clearing WHERE cleared_on >= %(end)s AND NOT EXISTS (
        -- A payment clears on its own date, also where the clearing bears the day of its import.
        SELECT FROM ledger_entry payment, ledger_entry debt
        WHERE payment.id = clearing.credit_id AND payment.kind = 'payment'
          AND debt.id = clearing.debt_id AND greatest(payment.booked_on, debt.booked_on) < %(end)s
          AND NOT EXISTS (
            SELECT FROM ledger_clearing undone
            WHERE (undone.debt_id = debt.id OR undone.credit_id = payment.id) AND undone.amount < 0
              AND undone.id < clearing.id)
          AND clearing.amount > 0
    )
), open_then AS (
    SELECT id, sum(amount) AS open FROM (
        SELECT entry_id AS id, open AS amount FROM ledger_item WHERE NOT open = 0
        UNION ALL SELECT debt_id, amount FROM later
        UNION ALL SELECT credit_id, -amount FROM later
    ) AS parts GROUP BY id HAVING sum(amount) <> 0
), aged AS (
    SELECT item.customer_id, open_then.open,
           CASE WHEN open_then.open < 0 THEN 5
                ELSE width_bucket(%(last_day)s - due_on, ARRAY[1, 31, 61, 91]) END AS age
    FROM open_then JOIN ledger_entry entry USING (id) JOIN ledger_item item ON entry_id = id
    WHERE booked_on < %(end)s
)
SELECT customer_id, name, {}, sum(open)
FROM aged JOIN contracts_customer ON id = customer_id
GROUP BY customer_id, name ORDER BY sum(open) DESC, customer_id
""".format(", ".join(f"coalesce(sum(open) FILTER (WHERE age = {age}), 0.00)" for age in range(6)))


def trial_balance(period: Period) -> Iterator[Row]:
    """Each account's balance before and after the period. A debit balance is positive."""
    during = Q(booked_on__gte=period.start)
    sums = (
        Posting.objects.filter(booked_on__lt=period.end)
        .values_list("role")
        .annotate(
            opening=Sum("amount", filter=~during, default=ZERO),
            debit=Sum("amount", filter=during & Q(amount__gt=0), default=ZERO),
            credit=-Sum("amount", filter=during & Q(amount__lt=0), default=ZERO),
        )
    )
    by_role = {role: amounts for role, *amounts in sums}
    for account in Account.objects.all():
        opening, debit, credit = by_role.get(account.role, [ZERO] * 3)
        yield account.code, account.name, opening, debit, credit, opening + debit - credit


def journal(period: Period) -> Annotated:
    """One entry for your accounting package: what the period changed on each account, under your
    own codes, dated on its last day."""
    is_closed = period.end <= (first_open_day() or date.min)
    changes = dict(_during(period).values_list("role").annotate(Sum("amount")))
    names: dict[str, str] = {}
    sums: dict[str, Decimal] = {}
    for account in Account.objects.all():
        names.setdefault(account.code, account.name)
        sums[account.code] = sums.get(account.code, ZERO) + changes.get(account.role, ZERO)
    day, reference = str(period.last_day), f"K{period.start:%y%m%d}-{period.last_day:%y%m%d}"
    rows = [
        (day, reference, code, names[code], max(amount, ZERO), max(-amount, ZERO))
        for code, amount in sums.items()
        if amount
    ]
    note = "Not all of these days are closed, so more may be booked on them after you import this."
    return Annotated(rows, [] if is_closed else [note])


def revenue(period: Period) -> Iterator[Row]:
    """What was invoiced, without VAT, energy tax and grid fees, less feed-in and goodwill.
    An instalment counts when it is invoiced, and is taken off again by its settlement."""
    accounts = Account.objects.in_bulk()
    for role, *figures in _credited(_during(period).filter(role__in=REVENUE), "role", "detail"):
        yield accounts[role].code, accounts[role].name, *figures


def vat(period: Period) -> Iterator[Row]:
    """Per rate, by the invoices of the period. Rate 0 holds feed-in paid to households."""
    is_vat = Q(role=Role.VAT)
    sums = (
        _during(period)
        .exclude(vat_rate=None)
        .values_list("vat_rate")
        .annotate(
            base=-Sum("amount", filter=~is_vat, default=ZERO),
            vat=-Sum("amount", filter=is_vat, default=ZERO),
        )
    )
    for rate, base, amount in sums.order_by("-vat_rate"):
        yield rate.normalize(), base, amount


def energy_tax(period: Period) -> Iterator[Row]:
    """What was invoiced per band, less the tax reduction, with the instalments' share."""
    yield from _credited(_during(period).filter(role=Role.ENERGY_TAX), "detail")


def aged_debt(period: Period) -> Iterator[Row]:
    """What each customer had open at the end of the period, by the days that it was overdue."""
    with connection.cursor() as cursor:
        cursor.execute(AGED_DEBT, {"end": period.end, "last_day": period.last_day})
        yield from cursor


def _during(period: Period) -> QuerySet[Posting]:
    return Posting.objects.filter(booked_on__gte=period.start, booked_on__lt=period.end)


def _credited(postings: QuerySet[Posting], *by: str) -> Iterator[tuple[Any, ...]]:
    sums = postings.values_list(*by).annotate(volume=Sum("quantity"), total=-Sum("amount"))
    yield from sums.order_by(*by)
