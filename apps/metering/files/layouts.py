"""Which layouts there are, and which of them a file has."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.dateparse import parse_duration

from apps.metering.files.models import SavedLayout
from apps.metering.files.schemas import UNITS, VALUES, LayoutForm
from apps.metering.store.grid import QUARTER
from kestrel.core.refusals import Refusal
from kestrel.core.registry import Registry
from kestrel.core.tables import BadRow, Cell, Layout, Row, instants, keyword
from kestrel.core.tables.rows import FLAGS

OWN_WORDS = {
    "direction": {"": "import", "import": "import", "export": "export"},
    # An export also writes the last two. Neither may outrank the readings that it came from.
    "quality": {
        "": "measured",
        "measured": "measured",
        "estimated": "estimated",
        "edited": "measured",
        "spread": "estimated",
    },
}


class NoSuchLayout(Refusal):
    pass


class AmbiguousLayout(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class MeterLayout(Layout):
    """A form, as the table reader takes it."""

    form: LayoutForm
    is_built_in: bool = False

    @classmethod
    def of(cls, form: LayoutForm, *, is_built_in: bool = False) -> "MeterLayout":
        headings = {
            column: "|".join(each.replace("|", " ") for each in form.headings(column))
            for column in form.columns
        }
        needs = {column: each for column, each in headings.items() if column not in form.optional}
        values = {column: each for column, each in headings.items() if column in VALUES[form.kind]}
        one_of = values if needs.keys().isdisjoint(values) else {}
        return cls(
            name=form.name,
            form=form,
            is_built_in=is_built_in,
            needs=needs,
            needs_one_of=one_of,
            may_have={k: v for k, v in headings.items() if k not in needs and k not in one_of},
            ignores=form.ignored,
            day_first=form.date_order == "day_first" if form.date_order else None,
            decimal_marks=(form.decimal_mark or "").replace("either", ".,"),
            identifiers=["meter"],
        )

    @property
    def has_registers(self) -> bool:
        return self.form.kind == "registers"

    @cached_property
    def step(self) -> timedelta:
        """An interval's length, unless a column or the spacing of the rows says otherwise."""
        return parse_duration(self.form.resolution or "") or QUARTER

    @cached_property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.form.zone) if self.form.zone else None

    def power(self, *, is_gas: bool) -> int:
        return UNITS[self.form.gas_unit or "m3" if is_gas else self.form.unit or "kWh"]

    def words(self, column: str) -> dict[str, str]:
        """A spreadsheet turns TRUE into WAAR or 1, so one spelling of a flag stands for all."""
        given = next((v for k, v in self.form.words.items() if k == column), OWN_WORDS[column])
        words = {keyword(word): meaning for word, meaning in given.items()}
        flags = {FLAGS[word]: words[word] for word in ("true", "false") if word in words}
        return {word: flags[flag] for word, flag in FLAGS.items() if flag in flags} | words

    def is_gas(self, row: Row) -> bool:
        starts = self.form.gas_when.items()
        return any(keyword(row.text(column)).startswith(keyword(start)) for column, start in starts)

    def instants(self, moments: Sequence[datetime]) -> tuple[list[datetime | BadRow], list[int]]:
        once_is_summer = self.form.repeated_hour == "summer_if_once"
        return instants(moments, self.zone, once_is_summer=once_is_summer)


DECLARED: Registry[MeterLayout] = Registry("file layout")


def declare_layout(*, is_built_in: bool = False, **fields: Any) -> MeterLayout:
    """With the fields of a `LayoutForm`."""
    layout = MeterLayout.of(LayoutForm(**fields), is_built_in=is_built_in)
    DECLARED.declare(layout.name, layout)
    return layout


def known_layouts() -> list[MeterLayout]:
    saved = SavedLayout.objects.order_by("name")
    forms = [LayoutForm(name=each.name, **each.definition) for each in saved]
    declared = sorted(DECLARED.values(), key=lambda each: not each.is_built_in)
    return [*declared, *map(MeterLayout.of, forms)]


def layout_named(name: str) -> MeterLayout:
    for layout in reversed(known_layouts()):
        if layout.name.casefold() == name.casefold():
            return layout
    raise NoSuchLayout(f"There is no layout called {name[:100]!r}.")


def choose_layout(matching: list[MeterLayout], header: Sequence[Cell]) -> MeterLayout:
    """The built-in ones are declared in their order of precedence. Others have no order."""
    built_in = [each for each in matching if each.is_built_in]
    rivals = [*built_in[:1], *(each for each in matching if not each.is_built_in)]
    left = [each for each in rivals if not any(_extends(x, each, header) for x in rivals)]
    if len(left) > 1:
        names = " and ".join(repr(each.name) for each in left)
        raise AmbiguousLayout(f"The file matches the layouts {names}. Say which layout it has.")
    return left[0]


def _extends(wider: MeterLayout, other: MeterLayout, header: Sequence[Cell]) -> bool:
    """Whether it reads more columns, and the other's own in the same way."""

    def read(layout: MeterLayout) -> set[tuple[int, str]]:
        return {(n, column) for n, column in enumerate(layout.columns(header)) if column}

    def manner(layout: MeterLayout) -> tuple[object, ...]:
        form = layout.form
        return form.kind, form.zone, layout.power(is_gas=False), layout.power(is_gas=True)

    return read(wider) > read(other) and manner(wider) == manner(other)
