"""Invoices for the previews. Between them they take each turn that a layout has to make."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from django.utils import timezone
from django.utils.translation import get_language

from apps.billing.models import Invoice, Kind
from apps.billing.models import statement as stated
from apps.billing.rating import kinds
from apps.billing.rating.lines import Line, Rating, vat_on
from kestrel.core.money import cents
from kestrel.core.periods import Period
from kestrel.previews.made_up import ADDRESS, CONNECTION, CUSTOMER, DAY, MANDATE, PRODUCT, SUPPLIER

YEAR = Period(date(2027, 1, 1), date(2028, 1, 1))
VAT = Decimal("0.21")
# Of an instalment, without VAT: supply, grid and taxes.
ADVANCES = [Decimal("36.00"), Decimal("34.50"), Decimal("8.01")]
IMPORTS = [330, 290, 260, 210, 180, 160, 160, 170, 210, 270, 310, 350]
EXPORTS = [10, 30, 70, 120, 150, 160, 150, 120, 80, 40, 15, 5]


def instalment() -> Invoice:
    month, debit = Period.month_of(DAY), stated.DirectDebit(MANDATE["iban"], MANDATE["reference"])
    return _invoice(412, Kind.INSTALMENT, month, _advances(month, 1), DAY, direct_debit=debit)


def credit_note() -> Invoice:
    month = Period.month_of(DAY)
    note = _invoice(413, Kind.CREDIT_NOTE, month, _advances(month, -1), DAY)
    note.credits = instalment()
    return note


def settlement(number: int = 977) -> Invoice:
    used, fed = sum(IMPORTS), sum(EXPORTS)
    priced = [
        (kinds.SUPPLY, used, "0.1450"),
        (kinds.STANDING_CHARGE, YEAR.days, "0.2300"),
        (kinds.FEED_IN, fed, "-0.0725"),
        (kinds.GRID_FEE, YEAR.days, "1.1342"),
        (kinds.ENERGY_TAX, used, "0.09161"),
    ]
    lines = [_line(of, YEAR, quantity, Decimal(price)) for of, quantity, price in priced]
    none = Decimal(0)
    return _invoice(
        number,
        Kind.SETTLEMENT,
        YEAR,
        lines + _advances(YEAR, -12),
        YEAR.end + timedelta(days=2),
        volumes=stated.Volumes(
            imported=Decimal(used),
            exported=Decimal(fed),
            imported_estimated=none,
            exported_estimated=none,
        ),
        opening=(_register(YEAR.start, 18_204),),
        closing=(_register(YEAR.end, 18_204 + used),),
        chart=tuple(
            stated.UsagePoint(month.start, 1000 * imported, 1000 * exported)
            for month, imported, exported in zip(YEAR.months(), IMPORTS, EXPORTS, strict=True)
        ),
        deducted=stated.Deduction(12, Rating(_advances(YEAR, 12)).total),
        next_instalment=Decimal(112),
        fuel_mix=(
            stated.FuelLabel(2026, True, {"wind": Decimal(70), "solar": Decimal(30)}, none, none),
        ),
    )


def _line(of: kinds.LineType, days: Period, quantity: int, price: Decimal) -> Line:
    amount = cents(quantity * price)
    shown = price if of.is_rated else None
    return Line(of.kind, days.start, days.end, Decimal(quantity), amount, VAT, shown)


def _advances(days: Period, count: int) -> list[Line]:
    shares = zip(kinds.INSTALMENTS, ADVANCES, strict=True)
    return [_line(kinds.LINE_TYPES[kind], days, count, share) for kind, share in shares]


def _register(on: date, total: int) -> stated.Register:
    at = timezone.make_aware(datetime.combine(on, datetime.min.time()))
    return stated.Register(direction="import", meter="E0051", read_at=at, total=Decimal(total))


def _invoice(
    number: int, kind: Kind, days: Period, lines: list[Line], issued_on: date, **more: Any
) -> Invoice:
    rating, address = Rating(lines), ADDRESS.split(", ")
    return Invoice(
        id=number,
        number=f"INV-{number:07}",
        kind=kind,
        contract_id="CT-2087",
        customer_id=CUSTOMER["pk"],
        starts_on=days.start,
        ends_on=days.end,
        issued_on=issued_on,
        due_on=issued_on + timedelta(days=14),
        language=get_language(),
        net=rating.net,
        vat=rating.vat,
        total=rating.total,
        lines=lines,
        vat_lines=vat_on(lines),
        statement=stated.Statement(
            supplier=stated.Issuer(**SUPPLIER, address=["Molenweg 1", "3512 CD Utrecht"]),
            customer=stated.Party(name=CUSTOMER["name"], address=address),
            ean=CONNECTION["ean"],
            address=address,
            grid_operator="Stedin",
            commodity="electricity",
            product=PRODUCT["name"],
            pricing="single",
            invoicing="yearly",
            **more,
        ),
    )
