"""The intervals and prices behind an invoice's line, as they were when it was issued."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby

from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, pgettext_lazy
from msgspec.structs import replace

from apps.billing.cycle.account import Measured
from apps.billing.market.queries import market_prices
from apps.billing.models import Invoice, Kind, Line
from apps.billing.queries.measuring import columns, hull
from apps.billing.rating.kinds import INSTALMENTS, Counts
from apps.billing.rating.lines import ZERO
from apps.billing.rating.sums import PRICE_SCALE
from apps.billing.rating.terms import in_force
from apps.billing.rating.windows import names_of, places_in
from apps.billing.sharing.pools import as_invoiced
from apps.contracts.models import Commodity
from apps.contracts.queries import contracts_of
from apps.metering.queries import QUARTER, Quality, off_peak_mask, read_usage
from kestrel.core.money import rounded
from kestrel.core.notation import in_units
from kestrel.core.periods import midnight
from kestrel.core.refusals import NotFound

HEADER = ("what", "start", "import", "export", "quality", "quantity", "price", "amount")
OTHER_DAYS = gettext_noop(
    "Days outside the contract, with any netting, tax bands or earlier invoices"
)
# The headings, and the codes in the columns `what` and `quality`.
WORDS = {
    "what": pgettext_lazy("figures behind a line", "what"),
    "start": pgettext_lazy("figures behind a line", "start"),
    "import": pgettext_lazy("figures behind a line", "import"),
    "export": pgettext_lazy("figures behind a line", "export"),
    "quality": pgettext_lazy("figures behind a line", "quality"),
    "quantity": pgettext_lazy("figures behind a line", "quantity"),
    "price": pgettext_lazy("figures behind a line", "price"),
    "amount": pgettext_lazy("figures behind a line", "amount"),
    "day": pgettext_lazy("figures behind a line", "day"),
    "instalment": pgettext_lazy("figures behind a line", "instalment"),
    "interval": pgettext_lazy("figures behind a line", "interval"),
    "missing": pgettext_lazy("figures behind a line", "missing"),
    "estimated": pgettext_lazy("figures behind a line", "estimated"),
    "coarse": pgettext_lazy("figures behind a line", "coarse"),
    "spread": pgettext_lazy("figures behind a line", "spread"),
    "measured": pgettext_lazy("figures behind a line", "measured"),
    "edited": pgettext_lazy("figures behind a line", "edited"),
}

Row = tuple[object, ...]


class NoSuchLine(NotFound):
    pass


def explain(invoice: Invoice, line_number: int) -> tuple[Sequence[str], list[Row]]:
    """A header and rows that add up to the line, which is counted from 1 in `invoice.lines`.

    The last rows give the sum of the intervals or days, what separates that from the line, and
    the line itself. A credit note is explained by the invoice that it credits. Days that have
    turned out to be another occupant's have no intervals here.
    """
    with translation.override("en"):
        return HEADER, _rows(invoice, line_number)


def explain_to_customer(invoice: Invoice, line_number: int) -> tuple[Sequence[str], list[Row]]:
    """The same in the active language."""
    words = {code: str(word) for code, word in WORDS.items()}
    rows = [
        tuple(words.get(cell, cell) if isinstance(cell, str) else cell for cell in row)
        for row in _rows(invoice, line_number)
    ]
    return [words[name] for name in HEADER], rows


def _rows(invoice: Invoice, line_number: int) -> list[Row]:
    if not 1 <= line_number <= len(invoice.lines):
        raise NoSuchLine(f"{invoice} has {len(invoice.lines)} lines, and no line {line_number}.")
    line = invoice.lines[line_number - 1]
    original = -line if invoice.kind == Kind.CREDIT_NOTE else line
    is_cut = False
    if line.type.counts is Counts.DAYS:
        rows = _days(invoice, original)
    elif line.type.counts is Counts.EUROS:
        rows = _supplied(invoice, line)
    elif line.type.is_metered:
        billed = _spans(invoice, original)
        own = _on_own_days(invoice, billed)
        rows, is_cut = list(_intervals(invoice, original, own)), own != billed
    else:
        rows = _deducted(invoice, original)

    quantity = sum((_number(row[-3]) for row in rows), ZERO)
    amount = sum((_number(row[-1]) for row in rows), ZERO)
    rest = (original.quantity - quantity, original.amount - amount)
    if rows or is_cut:
        rows.append(_summary(_("Sum of the above"), quantity, None, amount))
        if is_cut:
            rows.append(_summary(_(OTHER_DAYS), rest[0], None, rest[1]))
        elif any(rest):
            why = (
                _("Netting, tax bands, minimums or earlier invoices") if rest[0] else _("Rounding")
            )
            if not rest[0] and abs(rest[1]) * 100 > 1:
                why = _("Minimums or earlier invoices")
            rows.append(_summary(why, rest[0], None, rest[1]))
    if invoice.credits:
        what = _("Charged on %(invoice)s") % {"invoice": invoice.credits}
        rows.append(_summary(what, original.quantity, line.price, original.amount))
    what = _("%(invoice)s, line %(number)s") % {"invoice": invoice, "number": line_number}
    return [*rows, _summary(f"{what}: {line.label}", line.quantity, line.price, line.amount)]


def _days(invoice: Invoice, line: Line) -> list[Row]:
    rated = [day for each in _spans(invoice, line) for day in each.period]
    return [("day", midnight(day), None, None, None, 1, line.price, line.price) for day in rated]


def _supplied(invoice: Invoice, share: Line) -> list[Row]:
    """The lines that it is a percentage of."""
    sign, price = -1 if invoice.credits else 1, share.price or ZERO
    return [
        _summary(line.label, sign * line.amount, price, sign * line.amount * price)
        for line in invoice.lines
        if line.key[0] == share.key[0] and line.type.is_supply
    ]


def _deducted(invoice: Invoice, line: Line) -> list[Row]:
    if not line.is_instalment:
        return []
    place = INSTALMENTS.index(line.kind)
    return [
        ("instalment", each.period.starts_at, *[None] * 3, -each.count, None, -each.nets[place])
        for each in invoice.basis.deducted
        if each.vat_rate == line.vat_rate
    ]


def _spans(invoice: Invoice, line: Line) -> list[Measured]:
    return [each for each in invoice.basis.measured if each.period.start in line.period]


def _on_own_days(invoice: Invoice, spans: Sequence[Measured]) -> list[Measured]:
    own = contracts_of(invoice.customer_id).filter(connection=invoice.statement.ean)
    return [
        replace(span, period=days)
        for span in spans
        for contract in own
        if (days := span.period.within(contract.starts_on, contract.ends_on))
    ]


def _intervals(invoice: Invoice, line: Line, measured: Sequence[Measured]) -> Iterator[Row]:
    ean, basis, counts = invoice.statement.ean, invoice.basis, line.type.counts
    gas, names = invoice.statement.commodity == Commodity.GAS, names_of(basis.windows)
    exported = counts in (Counts.EXPORT, Counts.GIVEN)
    other_rate = {Counts.NORMAL_IMPORT: True, Counts.OFF_PEAK_IMPORT: False}.get(counts)
    for (versions, market_version), group in groupby(
        measured, key=lambda each: (each.versions, each.market_version)
    ):
        spans = list(group)
        period = hull([each.period for each in spans])
        usage = read_usage([ean], period, as_of={ean: versions})
        imports, exports = usage.imports.values[0].tolist(), usage.exports.values[0].tolist()
        qualities = (usage.exports if exported else usage.imports).qualities[0].tolist()
        market = None
        if line.price is None and not basis.windows:
            market = market_prices(period, as_of=market_version, gas=gas).values.tolist()
        windows = [names[place] for place in places_in(period, basis.windows)] if names else []
        off_peak = off_peak_mask(period, basis.off_peak_from) if basis.off_peak_from else None
        starts_at = period.starts_at
        for span in spans:
            days = span.period
            factor = in_force(basis.gas_factors, days.start)
            floor = next((terms for part, *terms in basis.floors if days.start in part), None)
            by_window = {
                each.name: each.price
                for each in invoice.statement.workings
                if each.kind == line.kind and days.start in each.period
            }
            slots = columns(period, days)
            metered = (side.values[0, slots] for side in (usage.imports, usage.exports))
            shared = as_invoiced(basis, span, ean, *metered)[exported]
            for slot, part in enumerate(shared, slots.start):
                if off_peak is not None and off_peak[slot] == other_rate:
                    continue
                if line.window and windows[slot] != line.window:
                    continue
                volumes = [in_units(side[slot]) for side in (imports, exports)]
                quantity = _counted(line, volumes[exported], in_units(part))
                quantity *= factor.value if factor else 1
                price = by_window.get(windows[slot], ZERO) if by_window else line.price or ZERO
                if market:
                    price = Decimal(market[slot]) / PRICE_SCALE
                    if exported:
                        price = -max(price, floor[0] * (price + floor[1]) if floor else price)
                start, quality = starts_at + QUARTER * slot, Quality(qualities[slot]).name.lower()
                yield ("interval", start, *volumes, quality, quantity, price, quantity * price + 0)


def _counted(line: Line, metered: Decimal, shared: Decimal) -> Decimal:
    if line.type.counts in (Counts.TAKEN, Counts.GIVEN):
        return shared
    return metered if line.type.counts_shared_too else metered - shared


def _summary(what: str, quantity: Decimal, price: Decimal | None, amount: Decimal) -> Row:
    return (what, None, None, None, None, rounded(quantity, 3), price, amount)


def _number(cell: object) -> Decimal:
    return Decimal(cell) if isinstance(cell, int | Decimal) else ZERO
