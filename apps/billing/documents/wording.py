"""An invoice in the active language, as its PDF, its mail and its page in the portal all say it.

All of it comes from the invoice's own stored row.
"""

from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from django.utils.translation import gettext as _

from apps.billing.fuel_mix import queries as fuel_mix
from apps.billing.models import Group, Invoice, Kind, Line
from apps.billing.rating.kinds import IMPORTS, LINE_TYPES, Counts
from apps.billing.rating.lines import ZERO, Vat, combined_vat, net_of, vat_on
from apps.billing.rating.windows import window_label
from apps.contracts.models import PRICINGS
from kestrel.core import notation
from kestrel.core.notation import day, euros, first_to_last, percent
from kestrel.core.periods import Period

# How far rounding can take lines from the figure that they come from, in euros or in kWh.
ROUNDING = Decimal("0.02")


class Volume(NamedTuple):
    label: str
    text: str
    is_part_of_the_above: bool = False


class Total(NamedTuple):
    label: str
    net: Decimal
    vat: Decimal

    @property
    def gross(self) -> Decimal:
        return self.net + self.vat


class Item(NamedTuple):
    """A line. Its `place` counts from 1, among all the invoice's lines."""

    place: int
    line: Line
    period: Period
    quantity: str
    price: str
    explanation: str


class Section(NamedTuple):
    title: str
    amount: Decimal
    items: list[Item]


def how_it_is_paid(invoice: Invoice, *, total: Decimal, stating: str) -> str:
    """For a direct debit, this is the pre-notification."""
    supplier, debit = invoice.statement.supplier, invoice.statement.direct_debit
    due = day(invoice.due_on)
    if not total:
        return _("There is nothing to pay.")
    if total < 0:
        return _(
            "We set this off against anything that you still owe, and refund the rest by %(due)s."
        ) % {"due": due}
    if debit:
        return _(
            "We will debit this from %(iban)s on or soon after %(due)s."
            " Mandate %(mandate)s, creditor id %(creditor)s."
        ) % {
            "due": due,
            "iban": notation.iban(debit.iban),
            "mandate": debit.mandate,
            "creditor": supplier.creditor_id,
        }
    return _(
        "Please transfer this by %(due)s to %(iban)s, in the name of %(supplier)s,"
        " stating %(number)s."
    ) % {
        "due": due,
        "iban": notation.iban(supplier.iban),
        "supplier": supplier.name,
        "number": stating,
    }


class InvoiceWording:
    def __init__(self, invoice: Invoice) -> None:
        self.invoice, self.stated = invoice, invoice.statement
        self.unit = "m³" if self.stated.commodity == "gas" else "kWh"

    def sentences(self) -> Iterator[str]:
        """What the invoice is, how it is paid, and what comes next."""
        invoice, instalment = self.invoice, self.stated.next_instalment
        yield from self.purpose()
        yield from self.payment()
        if invoice.kind != Kind.INSTALMENT and instalment is not None:
            yield _("Your monthly instalment will be %(amount)s.") % {"amount": euros(instalment)}

    def payment(self) -> Iterator[str]:
        invoice = self.invoice
        if invoice.credits and invoice.total > 0:
            yield _(
                "If we have not paid that invoice out to you yet, the two cancel out. Otherwise:"
            )
        yield how_it_is_paid(invoice, total=invoice.total, stating=invoice.number)

    def purpose(self) -> Iterator[str]:
        """Nothing for a plain settlement."""
        invoice = self.invoice
        if invoice.credits:
            cancels = _("This cancels invoice %(number)s.") % {"number": invoice.credits.number}
            yield f"{cancels} {invoice.reason}".strip()
        elif days := self.stated.taken_back:
            yield _(
                "We had already charged you for %(days)s, which is after your contract ended."
                " This invoice takes those days back, so it shows only the difference from"
                " earlier invoices."
            ) % {"days": first_to_last(days)}
        elif invoice.kind == Kind.CORRECTION:
            yield _(
                "Readings, prices or taxes of these days have changed since we billed them."
                " Only the difference is shown."
            )
            if self.stated.shared:
                yield _("A change elsewhere in your sharing group can also change your part.")
        elif invoice.kind == Kind.INSTALMENT:
            yield _("An advance on your energy costs. We deduct it on your next settlement.")

    def volumes(self) -> Iterator[Volume]:
        if not (volumes := self.stated.volumes):
            return
        imports = (volumes.imported, volumes.imported_off_peak, volumes.imported_estimated)
        yield from self._direction(
            _("Taken from the grid"),
            *imports,
            shared=(_("from your group"), volumes.taken),
            windows={each.name: each.imported for each in self.stated.windows},
        )
        if volumes.exported:
            exports = (volumes.exported, volumes.exported_off_peak, volumes.exported_estimated)
            yield from self._direction(
                _("Fed into the grid"),
                *exports,
                shared=(_("to your group"), volumes.given),
                windows={each.name: each.exported for each in self.stated.windows},
            )
        if (netted := self._netted()) is not None:
            yield Volume(_("Netted"), self._volume(netted))
            yield Volume(_("Charged after netting"), self._volume(volumes.imported - netted))
        if factors := [notation.exact(factor) for factor in volumes.factors if factor != 1]:
            yield Volume(_("Correction factor"), "; ".join(factors))

    def _direction(
        self,
        label: str,
        total: Decimal,
        off_peak: Decimal | None,
        estimated: Decimal,
        *,
        shared: tuple[str, Decimal | None],
        windows: dict[str, Decimal],
    ) -> Iterator[Volume]:
        yield Volume(label, self._volume(total))
        if shared[1]:
            total -= shared[1]
            yield Volume(shared[0], self._volume(shared[1]), True)
            if off_peak is None and not windows:
                yield Volume(_("the rest"), self._volume(total), True)
        if off_peak is not None:
            yield Volume(_("normal"), self._volume(total - off_peak), True)
            yield Volume(_("off-peak"), self._volume(off_peak), True)
        for name, volume in windows.items():
            if volume:
                yield Volume(window_label(name), self._volume(volume), True)
        if estimated:
            yield Volume(_("of which estimated"), self._volume(estimated), True)

    def _volume(self, quantity: Decimal) -> str:
        return notation.quantity(quantity, self.unit)

    def _netted(self) -> Decimal | None:
        """None where earlier invoices have had a share of it."""
        netted, volumes = self.stated.netted, self.stated.volumes
        if not netted or not volumes or netted.period.start < self.invoice.starts_on:
            return None
        charged = sum(x.quantity for x in self.invoice.lines if _taxes_import(x))
        left = volumes.imported - netted.volume
        is_whole = abs((-charged if self.invoice.credits else charged) - left) <= ROUNDING
        return netted.volume if is_whole else None

    def notes(self) -> Iterator[str]:
        """What it takes to get from the volumes to the lines."""
        if times := [f"{x.name}: {x.window}" for x in self.stated.windows if x.window]:
            yield _("A quarter of an hour has the first rate that fits: %(windows)s.") % {
                "windows": "; ".join(times)
            }
        if netted := self.stated.netted:
            yield _(
                "Net metering: from %(days)s, %(volume)s that you fed in is set off against what"
                " you took. You pay no energy tax on that."
            ) % {"days": first_to_last(netted.period), "volume": self._volume(netted.volume)}
            if self.stated.windows:
                yield _(
                    "Feed-in first comes off the use at its own rate, and what is left comes off"
                    " the dearest rate."
                )
            if self._netted() is None:
                yield _(
                    "Netting runs over your whole settlement year, so the lines show what has"
                    " changed since your earlier invoices."
                )
            if netted.has_ended:
                yield _(
                    "Since %(day)s there is no net metering: all that you take is charged, and all"
                    " that you feed in is paid for separately."
                ) % {"day": day(netted.period.end)}
        yield from self._workings()
        for days in self.stated.shared:
            yield _("Energy sharing: from %(days)s your share in %(group)s is %(share)s.") % {
                "days": first_to_last(days.period),
                "group": days.group,
                "share": percent(days.share),
            }
        if self.stated.shared:
            yield _(
                "In each quarter of an hour you are offered your share of all that the group feeds"
                " in, and take what you use at that moment. Members who feed in give that, each in"
                " proportion. Your own prices apply to the rest, and energy tax to all that you"
                " take from the grid."
            )
        for split in self.stated.estimated_splits:
            yield _(
                "The split at %(day)s is estimated, since your meter was not read that day. We"
                " divided the measured total between %(before)s and %(after)s over the days by the"
                " usual pattern of the seasons: more use in winter, and any feed-in mostly in"
                " summer."
            ) % {
                "day": day(split.on),
                "before": day(split.read_before),
                "after": day(split.read_after),
            }

    def _workings(self) -> Iterator[str]:
        """For the lines that have no one price."""
        for (kind, period), rows in groupby(self.stated.workings, lambda x: (x.kind, x.period)):
            sums = [
                f"{window_label(x.name)} {self._volume(x.quantity)} \N{MULTIPLICATION SIGN} "
                + notation.unit_price(x.price)
                for x in rows
            ]
            yield f"{LINE_TYPES[kind].label}, {first_to_last(period)}: {'; '.join(sums)}."
        yield from filter(None, dict.fromkeys(str(x.type.note) for x in self.invoice.lines))

    def sections(self) -> Iterator[Section]:
        """The charges by group. Deducted instalments are among the totals."""
        charges = self.invoice.charges
        items = [item for item in self.items() if item.line in charges]
        for group in Group:
            if own := [item for item in items if item.line.group == group]:
                yield Section(str(group.label), net_of(item.line for item in own), own)

    def items(self) -> list[Item]:
        return [self._item(place, line) for place, line in enumerate(self.invoice.lines, 1)]

    def _item(self, place: int, line: Line) -> Item:
        is_counted = line.type.counts in (Counts.DAYS, Counts.INSTALMENTS)
        unit = line.unit(self.stated.commodity)
        quantity = notation.quantity(abs(line.quantity), unit, 0 if is_counted or not unit else 3)
        if not unit and not line.is_instalment:
            quantity = ""  # A flat fee counts nothing.
        elif line.quantity < 0:
            quantity = _("%(quantity)s back") % {"quantity": quantity}
        if line.type.counts is Counts.EUROS:
            quantity, price = euros(line.quantity), percent(line.price or ZERO)
            price += "*" if _reprices(line) else ""
        elif line.type.counts is Counts.TIMES:
            price = ""
        elif any(each.kind == line.kind for each in self.stated.workings) and line.price is None:
            price = _("per rate")
        elif line.price is None:
            price = _("per interval") if line.type.is_metered else ""
        else:
            price = notation.unit_price(line.price) + ("*" if _reprices(line) else "")
        return Item(place, line, self._days_of(line), quantity, price, self._explanation(line))

    def _days_of(self, line: Line) -> Period:
        """A line that the contract's end cut short is about the days after that end."""
        if line.type.counts is Counts.TIMES:  # It falls on the first day of its part.
            return Period.day(line.part_starts_on or line.starts_on)
        back, starts = (
            self.stated.taken_back,
            {each.starts_on for each in self.invoice.charges if each.is_rated},
        )
        if back and line.is_rated and line.ends_on == back.start and back.start not in starts:
            return back.cut_at(starts)[0]
        return line.period

    def _explanation(self, line: Line) -> str:
        netted = self.stated.netted
        nets_supply = not PRICINGS[self.stated.pricing].follows_market
        is_netted = _taxes_import(line) or (nets_supply and line.type.counts in IMPORTS)
        if netted and is_netted and line.starts_on < netted.period.end:
            return _("Charged only on what is left of your use after netting.")
        return str(line.type.explanation)

    def fuel_mix(self) -> list[list[str]]:
        return fuel_mix.table(self.stated.fuel_mix)

    def footnote(self) -> str:
        if any(map(_reprices, self.invoice.lines)):
            return _("* The amount also brings earlier invoices to this price.")
        return ""

    def totals(self) -> list[Total]:
        """The costs and the deducted instalments, each per VAT rate. They add up to the invoice."""
        invoice, deducted = self.invoice, self.stated.deducted
        costs = combined_vat(vat_on(invoice.charges)) if deducted else invoice.vat_lines
        rows = [_total(_("Costs at %(rate)s VAT"), each) for each in costs]
        rest = combined_vat([*invoice.vat_lines, *(-each for each in costs)])
        label = _("Instalments invoiced at %(rate)s VAT")
        return rows + [_total(label, each) for each in rest if each.base or each.amount]

    def to_total(self) -> list[tuple[str, Decimal]]:
        """From the charges to the total. Instalments come off with VAT, as they were paid."""
        invoice, deducted = self.invoice, self.stated.deducted
        with_vat = invoice.total + (deducted.total if deducted else ZERO)
        rows = [(_("VAT on these costs"), with_vat - net_of(invoice.charges))]
        if deducted:
            label = _("Instalments invoiced (%(count)s), with VAT") % {"count": deducted.count}
            rows += [(_("Your costs, with VAT"), with_vat), (label, -deducted.total)]
        return [*rows, (_("Total"), invoice.total)]


def _total(label: str, vat: Vat) -> Total:
    return Total(label % {"rate": percent(vat.rate)}, vat.base, vat.amount)


def _taxes_import(line: Line) -> bool:
    return line.group == Group.TAXES and line.type.counts is Counts.IMPORT


def _reprices(line: Line) -> bool:
    """Whether the amount is other than the quantity times the price, beyond rounding."""
    if line.price is None or not line.is_rated:
        return False
    return abs(line.quantity * line.price - line.amount) > ROUNDING
