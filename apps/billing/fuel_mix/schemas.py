from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from apps.billing.fuel_mix.models import SOURCES, FuelMix
from apps.contracts.schemas.fields import Id
from kestrel.core.schema import Schema

# How far rounded percentages may be from 100.
ROUNDING = Decimal("0.5")

Percentage = Annotated[Decimal, Field(ge=0, le=100, decimal_places=2)]


class FuelMixForm(Schema):
    """The sources are in percent."""

    year: int = Field(ge=2000, le=2100)
    product: Id | None = Field(None, description="Left out for the supplier's own")
    wind: Percentage = Decimal(0)
    solar: Percentage = Decimal(0)
    hydro: Percentage = Decimal(0)
    biomass: Percentage = Decimal(0)
    other_renewable: Percentage = Decimal(0)
    gas: Percentage = Decimal(0)
    coal: Percentage = Decimal(0)
    nuclear: Percentage = Decimal(0)
    other: Percentage = Decimal(0)
    co2: Decimal | None = Field(None, ge=0, le=2000, decimal_places=2, description="In g/kWh")
    radioactive_waste: Decimal | None = Field(
        None, ge=0, le=1, decimal_places=6, description="In g/kWh"
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if abs((total := sum(getattr(self, name) for name in SOURCES)) - 100) > ROUNDING:
            raise ValueError(f"The sources add up to {total}%, and must come to 100%")
        return self

    @classmethod
    def of(cls, mix: FuelMix) -> Self:
        values = {name: mix.serializable_value(name) for name in cls.model_fields}
        return cls.model_validate(values)
