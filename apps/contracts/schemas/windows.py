from datetime import time
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

from apps.contracts.models import OTHER
from kestrel.core.limits import WINDOWS
from kestrel.core.schema import Schema

from .fields import OneLine


def _on_a_quarter(clock: time) -> time:
    if clock.minute % 15 or clock.second or clock.microsecond or clock.tzinfo:
        raise ValueError("A window starts and ends on a quarter of an hour, such as 22:15")
    return clock


Clock = Annotated[
    time,
    BeforeValidator(lambda clock: "00:00" if clock == "24:00" else clock),
    AfterValidator(_on_a_quarter),
    PlainSerializer(lambda clock: f"{clock:%H:%M}", return_type=str),
]
RateName = Annotated[str, Field(min_length=1, max_length=40), OneLine]
InOrder = AfterValidator(lambda numbers: sorted(set(numbers)))
Weekdays = Annotated[list[Annotated[int, Field(ge=1, le=7)]], Field(min_length=1), InOrder]
Months = Annotated[list[Annotated[int, Field(ge=1, le=12)]], Field(min_length=1), InOrder]


class WindowForm(Schema):
    """It may run over midnight. Weekdays and months are those of each quarter-hour itself."""

    name: RateName
    opens_at: Clock = Field(time(), alias="from")
    closes_at: Clock = Field(time(), alias="to")
    weekdays: Weekdays | None = Field(None, description="Monday is 1. If left out: all")
    months: Months | None = Field(None, description="If left out: all")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.name.lower() == OTHER:
            raise ValueError(f"`{OTHER}` is the rate outside all windows, and cannot be one")
        if self.opens_at == self.closes_at != time():
            raise ValueError(f"{self.name} ends when it starts. A whole day is 00:00 to 24:00")
        return self


def _named_once(windows: list[WindowForm]) -> list[WindowForm]:
    names = [window.name.lower() for window in windows]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"Two windows are called {twice}")
    return windows


Windows = Annotated[list[WindowForm], Field(max_length=WINDOWS.most), AfterValidator(_named_once)]
