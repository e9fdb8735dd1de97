"""The base of the API's bodies and answers, and the field types that they share."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

# Bounded, so that a mistyped year is refused and date arithmetic never overflows.
Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2100, 1, 1))]
MonthText = Annotated[str, Field(pattern=r"^20[0-9]{2}-(0[1-9]|1[0-2])$", examples=["2026-09"])]


class Schema(BaseModel):
    """Snake case in Python, camel case outside. An unknown key is a typo, and is refused."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        from_attributes=True,
        populate_by_name=True,
        str_strip_whitespace=True,
    )
