from django.db import models

from apps.billing.cycle.account import Year
from apps.contracts.models import Contract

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


class Booking(models.Model):
    """The versions at which a month's readings last changed, whether it is billed yet or not."""

    pk = models.CompositePrimaryKey("ean", "month")
    ean = models.BigIntegerField()
    month = models.DateField()
    import_version = models.IntegerField()
    export_version = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.ean:018} in {self.month:%Y-%m}"
