from django.db import models
from django.db.models.functions import Cast

from apps.billing.cycle.account import Year
from apps.billing.rating.kinds import LINE_TYPES
from apps.contracts.models import Contract
from kestrel.core.registry import some

from .fields import StructField


class SettlementYear(models.Model):
    """Running totals, so that a bill run never reads old invoices. The audit ties the two.

    It changes only under its contract's lock.
    """

    pk = models.CompositePrimaryKey("contract", "starts_on")
    contract = models.ForeignKey(Contract, models.PROTECT, related_name="+", db_index=False)
    starts_on = models.DateField()
    state = StructField(Year)

    def __str__(self) -> str:
        return f"{self.contract_id} from {self.starts_on}"


@LINE_TYPES.needed_by
def _years_with(kind: str) -> str | None:
    years = SettlementYear.objects.alias(json=Cast("state", models.JSONField()))
    charged = years.filter(json__contains={"charged": [{"kind": kind}]})
    return some(
        "contract", charged.order_by("contract").values_list("contract", flat=True).distinct()
    )


class Booking(models.Model):
    """The versions at which a month's readings last changed, whether it is billed yet or not."""

    pk = models.CompositePrimaryKey("ean", "month")
    ean = models.BigIntegerField()
    month = models.DateField()
    import_version = models.IntegerField()
    export_version = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.ean:018} in {self.month:%Y-%m}"
