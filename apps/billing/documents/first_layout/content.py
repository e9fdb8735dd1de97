"""What it prints, as plain text for `invoice.typ` to lay out."""

import tomllib
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.utils import timezone
from stdnum import iban

from apps.billing.documents.first_layout import wording
from apps.billing.documents.first_layout.wording import (
    euros,
    long_date,
    number,
    percent,
    short_date,
)
from apps.billing.models import Group, Invoice, Kind, Line
from apps.billing.rating.lines import net_of
from kestrel.core.periods import Period

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))

ROUNDING = Decimal("0.02")

Row = tuple[str, str]


class Content:
    """Use it with the invoice's language active."""

    def __init__(self, invoice: Invoice) -> None:
        self.invoice, self.stated = invoice, invoice.statement
        self.words: dict[str, str] = WORDS[invoice.language]
        self.unit = "m³" if self.stated.commodity == "gas" else "kWh"

    def say(self, phrase: str, **values: object) -> str:
        return self.words[phrase].format(**values).strip()

    def document(self) -> dict[str, Any]:
        invoice, supplier, customer = self.invoice, self.stated.supplier, self.stated.customer
        contact = [each for each in (supplier.email, supplier.phone, supplier.website) if each]
        return {
            "language": invoice.language,
            "words": self.words,
            "title": wording.kind_label(invoice.kind, invoice.language),
            "number": invoice.number,
            "supplier": [supplier.name, ", ".join(supplier.address), *contact],
            "small_print": [
                supplier.name,
                f"{self.say('chamber')} {supplier.chamber_of_commerce}",
                f"{self.say('vat_id')} {supplier.vat_id}",
                f"IBAN {iban.format(supplier.iban)}",
            ],
            "customer": [customer.name, *customer.address],
            "references": self._rows(
                number=invoice.number,
                issued=long_date(invoice.issued_on),
                customer=invoice.customer_id,
                contract=invoice.contract_id,
                vat_id=customer.vat_id,
            ),
            "supply": self._supply(),
            "due": (self.say("to_receive" if invoice.total < 0 else "to_pay"), self.amount()),
            "sentences": list(self.sentences()),
            "summary": self._summary() if invoice.is_yearly else [],
            "volumes": list(self._volumes()),
            "netting": self._netting(),
            "registers": self._registers(),
            "chart": self._chart(),
            "groups": list(self._groups()),
            "footnote": self.say("repriced") if any(map(_reprices, invoice.lines)) else "",
            "totals": self._totals(),
            "complaints": self.say("complaints", contact=", ".join(contact)),
        }

    def amount(self) -> str:
        return euros(abs(self.invoice.total))

    def days(self, period: Period, written: Callable[[date], str] = long_date) -> str:
        return self.say("days", first=written(period.start), last=written(period.last_day))

    def _payment(self) -> str:
        """For a direct debit, this is the pre-notification."""
        invoice, supplier, debit = self.invoice, self.stated.supplier, self.stated.direct_debit
        due = long_date(invoice.due_on)
        if invoice.total <= 0:
            return self.say("refund" if invoice.total else "nothing", due=due)
        if debit:
            account, creditor = iban.format(debit.iban), supplier.creditor_id
            return self.say(
                "debit", due=due, iban=account, mandate=debit.mandate, creditor=creditor
            )
        account, name = iban.format(supplier.iban), supplier.name
        return self.say("transfer", due=due, iban=account, supplier=name, number=invoice.number)

    def sentences(self) -> Iterator[str]:
        """What the invoice is, how it is paid, and what comes next."""
        invoice, instalment = self.invoice, self.stated.next_instalment
        if invoice.credits:
            yield self.say("credits", number=invoice.credits.number, reason=invoice.reason)
        elif invoice.kind == Kind.CORRECTION:
            yield self.say("corrects")
        elif invoice.kind == Kind.INSTALMENT:
            yield self.say("in_advance")
        if invoice.credits and invoice.total > 0:
            yield self.say("unless_unrefunded")
        yield self._payment()
        if invoice.kind != Kind.INSTALMENT and instalment is not None:
            yield self.say("next_instalment", amount=euros(instalment))

    def _rows(self, **values: str | None) -> list[Row]:
        return [(self.say(phrase), value) for phrase, value in values.items() if value]

    def _supply(self) -> list[Row]:
        stated = self.stated
        return self._rows(
            period=self.days(self.invoice.period),
            address=", ".join(stated.address),
            ean=f"{stated.ean} ({self.say(stated.commodity)})",
            product=stated.product,
            fixed_until=long_date(stated.fixed_until) if stated.fixed_until else None,
            operator=stated.grid_operator,
        )

    def _summary(self) -> list[Row]:
        invoice, deducted = self.invoice, self.stated.deducted
        with_vat = invoice.total + (deducted.total if deducted else 0)
        rows = [(self.say(group), cost) for group, cost in invoice.costs.items()]
        rows += [(self.say("vat"), with_vat - net_of(invoice.charges))]
        rows += [(self.say("costs_with_vat"), with_vat)]
        if deducted:
            rows += [(self.say("instalments", count=deducted.count), -deducted.total)]
            rows += [(self.say("total"), invoice.total)]
        return [(label, euros(amount)) for label, amount in rows]

    def _volumes(self) -> Iterator[tuple[str, str, bool]]:
        """The flag marks a part of the row above."""
        if not (volumes := self.stated.volumes):
            return
        imports = (volumes.imported, volumes.imported_off_peak, volumes.imported_estimated)
        exports = (volumes.exported, volumes.exported_off_peak, volumes.exported_estimated)
        for phrase, (total, off_peak, estimated) in {
            "imported": imports,
            "exported": exports,
        }.items():
            if phrase == "exported" and not total:
                continue
            yield self.say(phrase), self._volume(total), False
            if off_peak is not None:
                yield self.say("normal"), self._volume(total - off_peak), True
                yield self.say("off_peak"), self._volume(off_peak), True
            if estimated:
                yield self.say("estimated"), self._volume(estimated), True
        if factors := [number(factor) for factor in volumes.factors if factor != 1]:
            yield self.say("factor"), "; ".join(factors), False

    def _volume(self, quantity: Decimal) -> str:
        return f"{number(quantity, 3)} {self.unit}"

    def _netting(self) -> str:
        if not (netted := self.stated.netted):
            return ""
        said = self.say("netted", days=self.days(netted.period), volume=self._volume(netted.volume))
        ended = self.say("netting_ended", day=long_date(netted.period.end))
        return f"{said} {ended}" if netted.has_ended else said

    def _registers(self) -> list[list[str]]:
        """A header and a row per reading. The two rates are left out where no meter has them."""
        readings = [*self.stated.opening, *self.stated.closing]
        rates = ["normal", "off_peak"] if any(x.normal is not None for x in readings) else []
        rows = [["", *map(self.say, ["meter", "issued", *rates, "reading"])]] if readings else []
        for each in sorted(readings, key=lambda each: each.direction != "import"):
            read_at = timezone.localtime(each.read_at)
            values = [each.normal, each.off_peak, each.total] if rates else [each.total]
            rows.append(
                [
                    self.say(f"{each.direction}ed"),
                    each.meter,
                    f"{short_date(read_at.date())} {read_at:%H:%M}",
                    *("" if value is None else number(value, 3) for value in values),
                ]
            )
        return rows

    def _chart(self) -> dict[str, Any]:
        by, points = self.stated.chart_by, self.stated.chart
        label = wording.short_month if by == "month" else lambda day: str(day.day)
        return {
            "title": self.say(f"per_{by}", unit=self.unit),
            "bars": [(label(x.starts_on), x.imported, x.exported) for x in points],
        }

    def _groups(self) -> Iterator[dict[str, Any]]:
        charges = self.invoice.charges
        groups = {str(group): [x for x in charges if x.group == group] for group in Group}
        groups["deducted"] = [line for line in self.invoice.lines if line not in charges]
        for name, lines in groups.items():
            if lines:
                rows = [self._line(line) for line in lines]
                yield {"title": self.say(name), "amount": euros(net_of(lines)), "lines": rows}

    def _line(self, line: Line) -> list[str]:
        language, is_counted = (
            self.invoice.language,
            line.kind in wording.PER_DAY or line.is_instalment,
        )
        unit = wording.unit_label(line, self.stated.commodity, language)
        if line.price is None:
            price = self.say("per_interval") if line.is_rated and not is_counted else ""
        else:
            price = wording.unit_price(line.price) + ("*" if _reprices(line) else "")
        return [
            wording.line_label(line, language),
            self.days(line.period, short_date),
            f"{number(line.quantity, 0 if is_counted else 3)} {unit}".strip(),
            price,
            percent(line.vat_rate),
            euros(line.amount),
        ]

    def _totals(self) -> list[Row]:
        invoice = self.invoice
        vat = [
            (self.say("vat_on", rate=percent(x.rate), base=euros(x.base)), euros(x.amount))
            for x in invoice.vat_lines
        ]
        return [
            (self.say("net"), euros(invoice.net)),
            *vat,
            (self.say("total"), euros(invoice.total)),
        ]


def _reprices(line: Line) -> bool:
    """Whether the amount is other than the quantity times the price, beyond rounding."""
    if line.price is None or not line.is_rated:
        return False
    return abs(line.quantity * line.price - line.amount) > ROUNDING
