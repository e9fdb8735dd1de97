"""Its names for invoices and lines, in Dutch and in English, and its notation."""

from datetime import date
from decimal import Decimal

from django.utils.formats import date_format, number_format
from django.utils.translation import get_language

from apps.billing.models import Kind, Line, LineKind

PER_DAY = {LineKind.STANDING_CHARGE, LineKind.GRID_FEE, LineKind.TAX_REDUCTION}
KINDS: dict[str, tuple[str, str]] = {
    Kind.INSTALMENT: ("Termijnnota", "Instalment"),
    Kind.SETTLEMENT: ("Afrekening", "Settlement"),
    Kind.FINAL: ("Eindafrekening", "Final invoice"),
    Kind.CORRECTION: ("Correctienota", "Correction"),
    Kind.CREDIT_NOTE: ("Creditnota", "Credit note"),
}
LINES = {
    LineKind.SUPPLY: ("Levering", "Supply"),
    LineKind.SUPPLY_NORMAL: ("Levering normaal", "Supply, normal"),
    LineKind.SUPPLY_OFF_PEAK: ("Levering dal", "Supply, off-peak"),
    LineKind.SUPPLY_MARKET: ("Levering tegen marktprijs", "Supply at the market price"),
    LineKind.MARKUP: ("Inkoopvergoeding", "Markup"),
    LineKind.FEED_IN_NETTED: ("Teruglevering, gesaldeerd", "Feed-in, netted"),
    LineKind.FEED_IN: ("Terugleververgoeding", "Feed-in"),
    LineKind.FEED_IN_COST: ("Terugleverkosten", "Feed-in costs"),
    LineKind.STANDING_CHARGE: ("Vaste leveringskosten", "Standing charge"),
    LineKind.GRID_FEE: ("Netbeheerkosten", "Grid fee"),
    LineKind.ENERGY_TAX: ("Energiebelasting", "Energy tax"),
    LineKind.TAX_REDUCTION: ("Vermindering energiebelasting", "Energy tax reduction"),
    LineKind.EXIT_FEE: ("Opzegvergoeding", "Exit fee"),
    LineKind.INSTALMENT_SUPPLY: ("Termijnbedrag, levering", "Instalment, supply"),
    LineKind.INSTALMENT_GRID: ("Termijnbedrag, netbeheer", "Instalment, grid"),
    LineKind.INSTALMENT_TAXES: ("Termijnbedrag, belastingen", "Instalment, taxes"),
}


def kind_label(kind: str, language: str = "en") -> str:
    return KINDS[kind][language != "nl"]


def line_label(line: Line, language: str = "en") -> str:
    label = LINES[line.kind][language != "nl"]
    band = "schijf" if language == "nl" else "band"
    return f"{label}, {band} {line.band}" if line.band > 1 else label


def unit_label(line: Line, commodity: str, language: str = "en") -> str:
    """Of the line's quantity; empty for instalments, which are counted."""
    if line.kind in PER_DAY:
        one, more = ("dag", "dagen") if language == "nl" else ("day", "days")
        return one if abs(line.quantity) == 1 else more
    return "" if line.is_instalment else "m³" if commodity == "gas" else "kWh"


def number(value: Decimal | int, places: int | None = None) -> str:
    return number_format(value, places, force_grouping=True)


def euros(amount: Decimal, places: int = 2) -> str:
    return f"{'-' if amount < 0 else ''}€\N{NO-BREAK SPACE}{number(abs(amount), places)}"


def unit_price(price: Decimal) -> str:
    """With five decimals, or all six where the last one counts."""
    return euros(price, 5 if price == round(price, 5) else 6)


def percent(rate: Decimal) -> str:
    return f"{number(Decimal(f'{(rate * 100).normalize():f}'))}%"


def long_date(day: date) -> str:
    return date_format(day, "j F Y")


def short_date(day: date) -> str:
    return f"{day.day} {short_month(day)} {day.year}"


def short_month(day: date) -> str:
    return date_format(day, "b" if get_language() == "nl" else "M")
