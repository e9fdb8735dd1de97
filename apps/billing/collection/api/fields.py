from decimal import Decimal
from typing import Annotated

from pydantic import Field

from kestrel.core.schema import Schema

Amount = Annotated[Decimal, Field(gt=0, lt=10**8, decimal_places=2)]


class WithReason(Schema):
    reason: str = Field(min_length=1, max_length=500)
