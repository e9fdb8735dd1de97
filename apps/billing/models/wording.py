"""What invoices and their lines are called, in Dutch and in English."""

from apps.billing.cycle.drafts import Kind
from apps.billing.rating.lines import INSTALMENTS, PER_DAY, Line, LineKind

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
    return "" if line.kind in INSTALMENTS else "m³" if commodity == "gas" else "kWh"
