"""The demo's customers. All are made up; they are named after birds."""

from dataclasses import dataclass
from typing import Literal

from stdnum import ean as gs1
from stdnum import iban


@dataclass(frozen=True)
class Meter:
    number: int
    yearly_use: int
    """In kWh, or in m3 for gas."""
    gas: bool = False
    peak_watts: int = 0
    """Of the solar panels."""
    car: bool = False
    silent_days: int = 0
    is_large: bool = False
    """Over 3x80A, so that it has never had net metering."""
    given_ean: str = ""

    @property
    def ean(self) -> str:
        digits = f"8716874{self.number:010}"
        return self.given_ean or digits + str(gs1.calc_check_digit(digits))

    @property
    def commodity(self) -> str:
        return "gas" if self.gas else "electricity"

    @property
    def contract(self) -> str:
        return f"CT-{self.number:05}"


@dataclass(frozen=True)
class Household:
    number: int
    bird: str
    product: Literal["single", "dual", "dynamic", "windows"]
    kwh: int
    m3: int = 0
    gas_product: Literal["gas", "dynamic-gas"] = "gas"
    peak_watts: int = 0
    car: bool = False
    silent_days: int = 0
    is_business: bool = False
    share: str = ""
    """In the sharing group."""
    language: Literal["nl", "en"] = "en"
    story: str = ""
    """What there is to see. These households are listed when the demo starts."""

    @property
    def customer(self) -> str:
        return f"C-{self.number:03}"

    @property
    def email(self) -> str:
        return f"{self.bird.lower()}@example.com"

    @property
    def iban(self) -> str:
        account = f"TEST{self.number:010}"
        return f"NL{iban.calc_check_digits(f'NL00{account}')}{account}"

    @property
    def electricity(self) -> Meter:
        return Meter(
            self.number * 100,
            self.kwh,
            peak_watts=self.peak_watts,
            car=self.car,
            silent_days=self.silent_days,
            is_large=self.is_business,
        )

    @property
    def meters(self) -> list[Meter]:
        gas = [Meter(self.number * 100 + 1, self.m3, gas=True)] if self.m3 else []
        return [self.electricity, *gas]

    @property
    def next_meter(self) -> Meter:
        """At the address that they move to."""
        return Meter(self.number * 100 + 2, self.kwh)


MOVES = Household(4, "Zwaluw", "single", 2300, story="has moved house")
STAYS = Household(5, "Huismus", "single", 2100, story="a move that was canceled")
SILENT = Household(6, "Uil", "single", 1900, silent_days=4, story="a silent meter")
BOUNCES = Household(7, "Ekster", "dual", 3400, story="a direct debit that came back")
FAR_BEHIND = Household(14, "Buizerd", "dynamic", 5200, story="supply that is to end for debt")
ADMINISTERED = Household(19, "Lepelaar", "dual", 2800, m3=850)
BEHIND = Household(20, "Roodborst", "dynamic", 3000, language="nl")
TURNS_MONTHLY = Household(18, "Kauw", "single", 2000, story="went from yearly to monthly bills")
EDITED = Household(13, "Koolmees", "single", 1800, m3=700)
# These two come with a takeover, and have no smart meter.
READ_BY_HAND = Household(31, "Kwartel", "single", 2500)
IN_A_PLAN = Household(32, "Patrijs", "single", 0)

HOUSEHOLDS = [
    Household(1, "Merel", "dual", 3600, m3=1100, peak_watts=3800, story="solar panels and gas"),
    Household(2, "Vink", "dynamic", 2900, car=True, story="a dynamic contract and a car"),
    Household(3, "Reiger", "single", 2500, m3=950, share="0.05", language="nl", story="in Dutch"),
    MOVES,
    STAYS,
    SILENT,
    BOUNCES,
    Household(8, "Kievit", "dynamic", 3300, peak_watts=4400),
    Household(
        9,
        "Grutto",
        "windows",
        4200,
        peak_watts=6000,
        car=True,
        story="a night rate, free hours and discounts",
    ),
    Household(10, "Specht", "single", 1500, share="0.05"),
    Household(11, "Lijster", "dual", 3100, m3=1400, language="nl"),
    Household(12, "Fuut", "single", 2700, peak_watts=2400),
    EDITED,
    FAR_BEHIND,
    Household(
        15, "Putter", "dynamic", 2200, m3=900, gas_product="dynamic-gas", story="dynamic gas"
    ),
    Household(16, "Wulp", "single", 2400, m3=1250),
    Household(17, "Spreeuw", "dual", 3900, peak_watts=3200, language="nl"),
    TURNS_MONTHLY,
    ADMINISTERED,
    BEHIND,
    Household(
        21,
        "Ooievaar",
        "single",
        14_000,
        peak_watts=45_000,
        is_business=True,
        share="0",
        story="a school that shares its roof",
    ),
    Household(
        22,
        "Zanglijster",
        "dynamic",
        38_000,
        is_business=True,
        share="0.5",
        story="a bakery that uses the school's power",
    ),
    Household(23, "Gierzwaluw", "dual", 21_000, is_business=True, share="0.4"),
]
