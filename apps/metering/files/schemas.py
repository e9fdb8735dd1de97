"""A layout as data: what Kestrel, a plugin or staff say about the files of one maker."""

import re
from collections import Counter
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, field_validator, model_validator

from kestrel.core.schema import Schema
from kestrel.core.tables import keyword
from kestrel.core.tables.layouts import keys_of

RATES = ["import_normal", "import_off_peak", "export_normal", "export_off_peak"]
# Each field of a register reading, with its column.
REGISTERS = {
    **{rate: rate for rate in RATES},
    "import_total": "import",
    "export_total": "export",
    "m3": "m3",
}
VALUES = {
    "intervals": ["kwh", "m3", "import", "export", *RATES, "volume", "net"],
    "registers": [*REGISTERS.values()],
}
STAMPS = {"intervals": ["interval_start", "interval_end"], "registers": ["read_at"]}
DETAILS = {
    "intervals": ["start_time", "end_time", "ean", "direction", "quality", "resolution", "unit"],
    "registers": ["read_time", "ean", "meter", "multiplier", "digits"],
}
# What the words in a column can mean.
MEANINGS = {
    "direction": ["import", "export"],
    "quality": ["measured", "estimated", "missing", "zero_if_empty"],
}
# The power of ten that makes each a kWh or an m³.
UNITS = {"kWh": 0, "Wh": -3, "MWh": 3, "m3": 0, "dm3": -3}

# A column is of use only beside one of these.
GOES_WITH = {
    "start_time": ["interval_start"],
    "end_time": ["interval_end", "start_time"],
    "volume": ["unit"],
    "unit": ["volume"],
    "direction": ["kwh", "m3", "volume"],
    **{RATES[n]: [RATES[n ^ 1]] for n in range(4)},
}
# Of intervals, these would give the same one twice.
RIVALS = [["kwh", "volume", "net", "import", "import_normal"], ["net", "export", "export_normal"]]


def _visible(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it has a character that cannot be shown")
    return text


Text = Annotated[str, Field(max_length=200), AfterValidator(_visible)]
Texts = Annotated[list[Text], Field(max_length=500)]


def zones() -> set[str]:
    """Without the machine's own, which would make a layout read otherwise on another."""
    return available_timezones() - {"localtime"}


class LayoutForm(Schema):
    name: Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_visible)]
    kind: Literal["intervals", "registers"]
    columns: dict[Text, Text | Texts] = Field(
        description="Our name, with their heading or a list of its spellings", max_length=50
    )
    optional: Texts = Field([], description="Our names of the columns that a file may lack")
    ignored: Texts = Field([], description="Their headings that need no warning")
    words: dict[
        Literal["direction", "quality"], Annotated[dict[Text, Text], Field(max_length=50)]
    ] = Field({}, description="What the words in these two columns mean")
    unit: Literal["kWh", "Wh", "MWh"] | None = None
    gas_unit: Literal["m3", "dm3"] | None = None
    zone: Text | None = Field(None, description="Of times without an offset, unless it is local")
    resolution: Literal["PT1M", "PT5M", "PT15M", "PT30M", "PT1H", "P1D"] | None = None
    date_order: Literal["day_first", "month_first"] | None = None
    decimal_mark: Literal[".", ",", "either"] | None = None
    repeated_hour: Literal["summer_first", "summer_if_once"] | None = None
    gas_when: dict[Text, Text] = Field({}, description="A column, and how it starts for gas")
    gas_also_in_kwh: bool = False
    export_is_negative: bool = False
    one_rate_per_row: bool = False
    zeros_are_missing: bool = False
    date_is_end_of_day: bool = False

    def headings(self, column: str) -> list[str]:
        given = self.columns[column]
        return [given] if isinstance(given, str) else given

    @field_validator("zone")
    @classmethod
    def _is_a_zone(cls, zone: str | None) -> str | None:
        if zone not in (None, "UTC") and zone not in zones():
            raise ValueError("give a time zone such as UTC or Europe/London")
        return zone

    @field_validator("words")
    @classmethod
    def _have_meanings(cls, words: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        for column, meanings in words.items():
            if not set(meanings.values()) <= set(MEANINGS[column]):
                raise ValueError(f"a word for {column} means {' or '.join(MEANINGS[column])}")
            pairs = {(keyword(word), meaning) for word, meaning in meanings.items()}
            if len(dict(pairs)) < len(pairs):
                raise ValueError(f"two words for {column} differ in case or punctuation alone")
        return words

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        self._check_names()
        self._check_together()
        self._check_headings()
        self._take_what_headings_state()
        return self

    def _check_names(self) -> None:
        ours = [*STAMPS[self.kind], *VALUES[self.kind], *DETAILS[self.kind]]
        for name in self.columns:
            if name not in ours:
                raise ValueError(f"{name!r} is not a column of {self.kind}: {', '.join(ours)}")
        for name in [*self.optional, *self.words, *self.gas_when]:
            if name not in self.columns:
                raise ValueError(f"{name!r} is not among the columns")
        stamps = self.columns.keys() & STAMPS[self.kind]
        if not stamps or stamps & set(self.optional):
            raise ValueError(f"one column must be {' or '.join(STAMPS[self.kind])}")
        if self.columns.keys().isdisjoint(VALUES[self.kind]):
            raise ValueError(f"one column must have values: {', '.join(VALUES[self.kind])}")

    def _check_together(self) -> None:
        for name in self.columns:
            if (others := GOES_WITH.get(name)) and self.columns.keys().isdisjoint(others):
                raise ValueError(f"{name} needs a column for {' or '.join(others)}")
        for rivals in RIVALS if self.kind == "intervals" else []:
            if len(both := [name for name in rivals if name in self.columns]) > 1:
                raise ValueError(f"{' and '.join(both)} would give the same intervals; keep one")
        if not all(map(keyword, self.gas_when.values())):
            raise ValueError("gasWhen needs a letter or a digit")

    def _check_headings(self) -> None:
        keys = Counter[str]()
        for name in self.columns:
            if not self.headings(name) or not all(map(keyword, self.headings(name))):
                raise ValueError(f"the heading of {name} needs a letter or a digit")
            keys.update({keys_of(heading)[-1] for heading in self.headings(name)})
        if max(keys.values()) > 1:
            raise ValueError(
                "two columns have the same heading, case and punctuation aside. If the file has "
                'both, number them from the left: "Use #1" and "Use #2"'
            )

    def _take_what_headings_state(self) -> None:
        def stated(pattern: str, columns: list[str]) -> set[str]:
            headings = [h for name in columns if name in self.columns for h in self.headings(name)]
            return set(re.findall(rf"(?<![a-z])(?:{pattern})(?![a-z])", " ".join(headings).lower()))

        units = stated("[km]?wh", [name for name in VALUES[self.kind] if name != "m3"])
        if len(units) > 1:
            raise ValueError("the headings state different units, and a layout has one")
        if units - {"kwh"} and not self.unit:
            self.unit = "Wh" if "wh" in units else "MWh"
        if stated("utc|gmt", [*STAMPS[self.kind], "start_time", "end_time", "read_time"]):
            self.zone = self.zone or "UTC"


class LayoutChange(LayoutForm):
    id: int | None = Field(None, exclude=True, description="Ignored, so an answer can be sent back")


class LayoutOut(LayoutForm):
    id: int
