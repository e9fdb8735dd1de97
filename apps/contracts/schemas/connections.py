from collections.abc import Sequence
from datetime import time
from typing import Self

from django.db.models import prefetch_related_objects
from pydantic import Field

from apps.contracts.models import Commodity, Connection
from kestrel.core.schema import Schema

from .fields import (
    Address,
    Capacity,
    Dated,
    Ean,
    Factor,
    GridOperator,
    OffPeakFrom,
    Rate,
    Timeline,
    YearlyVolume,
)


class GridFeeForm(Dated):
    per_day: Rate


class CorrectionFactorForm(Dated):
    factor: Factor


class ConnectionDetails(Schema):
    status: Connection.Status = Connection.Status.CONNECTED
    capacity: Capacity | None = None
    off_peak_from: OffPeakFrom = time(23)
    residential: bool = Field(
        True, description="Earns the tax reduction: any building that people stay in, shops too"
    )
    grid_operator: GridOperator | None = None
    grid_fees: Timeline[GridFeeForm] | None = Field(
        None, description="Null: those shared by its operator and capacity. Empty: none at all"
    )
    correction_factors: Timeline[CorrectionFactorForm] = Field(default_factory=list)
    expected_yearly_use: YearlyVolume | None = None
    expected_yearly_export: YearlyVolume | None = None


class ConnectionChange(ConnectionDetails):
    """A key that is left out keeps its value. A list replaces the whole list."""

    address: Address = Field(default=None)  # type: ignore[assignment]  # optional, but never null


class ConnectionForm(ConnectionDetails):
    ean: Ean
    commodity: Commodity
    address: Address

    @classmethod
    def of(cls, connections: Sequence[Connection]) -> list[Self]:
        prefetch_related_objects(connections, "grid_fees", "correction_factors")
        return [
            cls.model_validate(
                {name: getattr(connection, name, None) for name in cls.model_fields}
                | {
                    "address": connection,
                    "capacity": connection.capacity or None,
                    "grid_operator": connection.grid_operator or None,
                    "grid_fees": connection.grid_fees.all() if connection.own_grid_fees else None,
                    "correction_factors": connection.correction_factors.all(),
                }
            )
            for connection in connections
        ]


class SharedGridFeesForm(Schema):
    grid_operator: GridOperator
    capacity: Capacity
    fees: Timeline[GridFeeForm]
