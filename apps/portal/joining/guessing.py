"""A year's use, for a visitor who has no bill at hand. These are rules of thumb, not statistics."""

from typing import NamedTuple

# In kWh, by the number of people, and m³, by the kind of home.
ELECTRICITY = {1: 1700, 2: 2500, 3: 3100, 4: 3700, 5: 4200}
GAS = {"flat": 700, "terraced": 1000, "semi_detached": 1300, "detached": 1800}
CAR = 2500
# A heat pump takes this many kWh for each m³ of gas that it saves, and leaves this share of them.
HEAT_PUMP_KWH, LEFT_BY_HEAT_PUMP = 3, 0.2
PANEL = 350
# The home uses this share of what its panels give, and up to this share of its own need.
USED_AT_ONCE = 0.3


class Guess(NamedTuple):
    taken: int
    fed_in: int
    gas: int


def guess(*, people: int, home: str, panels: int, car: bool, heat_pump: bool) -> Guess:
    gas = GAS[home] * (LEFT_BY_HEAT_PUMP if heat_pump else 1)
    need = ELECTRICITY[people] + CAR * car + HEAT_PUMP_KWH * (GAS[home] - gas)
    own = USED_AT_ONCE * min(PANEL * panels, need)
    return Guess(*(10 * round(each / 10) for each in (need - own, PANEL * panels - own, gas)))
