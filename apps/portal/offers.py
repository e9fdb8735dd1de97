"""A quote as a customer reads it: on a page, in a mail and in their contract."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from django.utils.translation import get_language, ngettext
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from apps.billing.queries import Counts, ExtraPrice, Line, Quote, UnitPrice
from apps.contracts.models import Commodity, Product
from apps.portal import wording
from kestrel.core import notation

TIMES = "\N{MULTIPLICATION SIGN}"


class Item(NamedTuple):
    label: str
    amount: Decimal
    workings: list[str]


class Total(NamedTuple):
    year: Decimal
    instalment: Decimal


@dataclass(frozen=True)
class Offer:
    quote: Quote
    is_cheapest: bool = False
    # Those that it has in common with all that it is compared with.
    shared_caveats: Sequence[StrOrPromise] = ()

    @property
    def product(self) -> Product:
        return self.quote.product

    @property
    def unit(self) -> str:
        return "m³" if self.product.commodity == Commodity.GAS else "kWh"

    @property
    def term(self) -> str:
        if not (months := self.product.term_months):
            return _("No fixed term")
        if months % 12:
            text = ngettext("%(count)s month fixed", "%(count)s months fixed", months)
            return text % {"count": months}
        text = ngettext("%(count)s year fixed", "%(count)s years fixed", months // 12)
        return text % {"count": months // 12}

    @property
    def nature(self) -> str:
        if self.product.is_dynamic:
            return _("The price follows the market. It needs a smart meter.")
        said = [
            _("Our prices stay the same for the whole term.")
            if self.product.term_months
            else _("We tell you a month before our prices change.")
        ]
        if self.product.rules.has_windows:
            said.insert(0, _("The price depends on the time of day. It needs a smart meter."))
        return " ".join(said)

    @property
    def leaving(self) -> str:
        if not self.product.term_months or self.product.is_dynamic:
            return _("You can leave at any time, without a fee.")
        return _(
            "Leaving before the term ends can cost a fee: what you would still take, times how"
            " much your rate is above our offer at that time. We show it before you give notice."
        )

    @property
    def terms(self) -> str:
        return self.product.terms_in(get_language())

    @property
    def summary(self) -> str:
        text = _("%(product)s (%(term)s): %(total)s a year, %(instalment)s a month")
        return text % {
            "product": self.product.name,
            "term": self.term.lower(),
            "total": notation.euros(self.quote.total),
            "instalment": notation.euros(self.quote.instalment, 0),
        }

    @property
    def volumes(self) -> str:
        taken = notation.quantity(self.quote.yearly_use, self.unit, 0)
        if not self.quote.yearly_export:
            return _("%(taken)s a year") % {"taken": taken}
        fed_in = notation.quantity(self.quote.yearly_export, self.unit, 0)
        return _("%(taken)s a year, and %(fed_in)s fed in") % {"taken": taken, "fed_in": fed_in}

    @cached_property
    def prices(self) -> list[UnitPrice]:
        return list(self.quote.tariff.prices_on(self.quote.period.start))

    @cached_property
    def extras(self) -> list[ExtraPrice]:
        return self.quote.tariff.extras_on(self.quote.period.start)

    @property
    def caveats(self) -> list[StrOrPromise]:
        return [wording.caveat(each) for each in self.quote.caveats]

    @property
    def items(self) -> list[Item]:
        """An invoice has a line for each calendar year and price. Here those are one item."""
        alike: dict[str, list[Line]] = {}
        for line in sorted(self.quote.lines, key=lambda each: (each.type.place, each.detail.place)):
            alike.setdefault(line.label, []).append(line)
        return [
            Item(label, sum((each.amount for each in lines), Decimal()), self._workings(lines))
            for label, lines in alike.items()
        ]

    def _workings(self, lines: Sequence[Line]) -> list[str]:
        by_price: dict[Decimal | None, list[Line]] = {}
        for line in lines:
            by_price.setdefault(line.price, []).append(line)
        found = []
        for price, same in by_price.items():
            if text := self._sum_of(same, price):
                if (first := same[0].starts_on) > self.quote.period.start:
                    text += ", " + _("from %(day)s") % {"day": notation.short_day(first)}
                found.append(text)
        return found

    def _sum_of(self, lines: Sequence[Line], price: Decimal | None) -> str:
        """Empty for what is simply counted."""
        longest, quantity = max(lines, key=lambda x: x.quantity), sum(x.quantity for x in lines)
        if price is not None and longest.type.counts is Counts.EUROS:
            return f"{notation.euros(quantity)} {TIMES} {notation.percent(price)}"
        if not (unit := longest.unit(self.product.commodity)):
            return ""
        text = notation.quantity(quantity, unit, 0)
        return text if price is None else f"{text} {TIMES} {notation.unit_price(price)}"


def compared(quotes: Iterable[Quote]) -> list[Offer]:
    """The cheapest first."""
    found = sorted(quotes, key=lambda each: each.total)
    stands_out = len(found) > 1 and found[0].total < found[1].total
    own = [Offer(each).caveats for each in found]
    shared = [text for first in own[:1] for text in first if all(text in each for each in own)]
    return [Offer(each, stands_out and each is found[0], shared) for each in found]


def together(offers: Sequence[Offer]) -> Total:
    return Total(
        sum((each.quote.total for each in offers), Decimal()),
        sum((each.quote.instalment for each in offers), Decimal()),
    )
