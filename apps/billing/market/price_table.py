"""Prices as a CSV file or a workbook."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise

from django.utils import timezone

from apps.billing.market.delivery import BadPrices, Prices, check_span, quarters
from apps.billing.market.queries import QUARTER
from kestrel.core.periods import Period
from kestrel.core.tables import BadRow, Layout, Table, headed, instants, read_tables
from kestrel.core.uploads import Upload

LAYOUT = Layout(name="market prices", needs=headed("start", "eur_per_mwh|EUR/MWh"))
HOUR = timedelta(hours=1)


def read_price_table(upload: Upload) -> Prices:
    """All or nothing: a row that is skipped would change the step of the others."""
    given: Prices = {}
    for _, table in read_tables(upload, [LAYOUT]):
        _add_rows(table, given)
    if not given:
        raise BadPrices("The file has no prices below its header.")
    check_span(max(given) - min(given))
    return {
        quarter: given[start]
        for start, length in _lengths(sorted(given)).items()
        for quarter in quarters(start, length, given[start])
    }


def _add_rows(table: Table, given: Prices) -> None:
    rows, moments = [], []
    for row in table:
        try:
            row.check_width()
            moments.append(row.moment("start"))
            rows.append((row.number, row.decimal("eur_per_mwh", "EUR/MWh")))
        except BadRow as refusal:
            raise type(refusal)(f"{table.place(row.number)}: {refusal}") from None
        check_span(len(rows) * QUARTER)
    starts, guessed = instants(moments)
    if guessed:
        raise BadPrices(
            f"{table.place(rows[guessed[0]][0])}: the rows are in no order, so it is unknown which "
            "of the repeated hour's prices is summer time. Sort them, or add the offsets."
        )
    for (number, price), start in zip(rows, starts, strict=True):
        if isinstance(start, BadRow):
            raise type(start)(f"{table.place(number)}: {start}")
        if given.setdefault(start, price) != price:
            raise BadPrices(f"{table.place(number)}: an earlier row has another price for then.")


def _lengths(starts: list[datetime]) -> dict[datetime, timedelta]:
    """The file's smallest step, so that a missing row stays a gap."""
    days = {start: Period.day(timezone.localdate(start)) for start in starts}
    step = min((later - earlier for earlier, later in pairwise(starts)), default=QUARTER)
    if step <= HOUR:
        # A file from before to after the market's move to quarter hours has days of both kinds.
        rows = Counter(days.values())
        finer = {day for start, day in days.items() if start.minute}
        hourly = {day for day in rows if rows[day] * HOUR == day.ends_at - day.starts_at} - finer
        return {start: HOUR if day in hourly else step for start, day in days.items()}
    if step <= 25 * HOUR and all(start == day.starts_at for start, day in days.items()):
        return {start: day.ends_at - start for start, day in days.items()}
    raise BadPrices(f"The rows are {step} apart. A step is 15, 30 or 60 minutes, or a day.")
