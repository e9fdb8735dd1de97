from django.db import models

from apps.billing.models.fields import StructField
from apps.billing.reports.figures import Delivered


class Report(models.Model):
    """Has no table: it gives the reports a place in the admin, and a permission."""

    class Meta:
        managed = False
        default_permissions = ["view"]

    def __str__(self) -> str:
        return "Report"


class Calculation(models.Model):
    """What a large book delivered in a period, as far as the worker has come. It may be deleted."""

    starts_on = models.DateField()
    ends_on = models.DateField()
    asked_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    # How many contracts are in the figures, and the last of them.
    done = models.PositiveIntegerField(default=0)
    after = models.CharField(max_length=64, blank=True)
    figures = StructField(Delivered, default=dict)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["starts_on", "ends_on"],
                condition=models.Q(finished_at=None),
                name="one_calculation_of_a_period",
            )
        ]

    def __str__(self) -> str:
        return f"{self.starts_on} to {self.ends_on}"
