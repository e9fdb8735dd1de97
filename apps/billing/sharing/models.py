from datetime import date

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q

from apps.contracts.models import Connection, Customer


class SharingGroup(models.Model):
    id = models.CharField(primary_key=True, max_length=64)
    name = models.CharField(max_length=200, help_text="Members see it, also on their invoices.")
    starts_on = models.DateField("from")
    ends_on = models.DateField("to", null=True, blank=True, help_text="The first day without it.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(ends_on__gt=F("starts_on")),
                name="group_ends_after_its_start",
                violation_error_message="A group must end after its start.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"


class GroupPrice(models.Model):
    """Holds until the next one starts."""

    group = models.ForeignKey(SharingGroup, models.CASCADE, related_name="prices")
    starts_on = models.DateField("from")
    price = models.DecimalField("price per kWh", max_digits=12, decimal_places=6)

    class Meta:
        ordering = ["starts_on"]

    def __str__(self) -> str:
        return f"From {self.starts_on}"


class Member(models.Model):
    """One share of one connection. It counts on the days that this customer is supplied there.

    So it goes on through a change of product, stops at a move, and is not the next occupant's.
    """

    group = models.ForeignKey(SharingGroup, models.CASCADE, related_name="members")
    connection = models.ForeignKey(Connection, models.PROTECT, related_name="+")
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="+")
    share = models.DecimalField(max_digits=7, decimal_places=6)
    starts_on = models.DateField("from")
    ends_on = models.DateField("to", null=True, blank=True)
    # A typical year in Wh, as last worked out from the group's readings.
    typical_import = models.BigIntegerField(default=0)
    typical_export = models.BigIntegerField(default=0)
    typical_taken = models.BigIntegerField(default=0)
    typical_given = models.BigIntegerField(default=0)

    class Meta:
        verbose_name = "group member"
        ordering = ["connection_id", "starts_on"]
        constraints = [
            models.CheckConstraint(condition=Q(share__range=(0, 1)), name="share_of_one"),
            models.CheckConstraint(
                condition=Q(ends_on__gt=F("starts_on")), name="share_ends_after_its_start"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.connection_id} in {self.group_id} from {self.starts_on}"

    @property
    def until(self) -> date:
        """The first day without it, by its own end or its group's."""
        return min(self.ends_on or date.max, self.group.ends_on or date.max)


class StoredPool(models.Model):
    """A month of a group, divided. It follows from what its `stamp` sums up, so it never changes.

    Nothing is unique, so that two who divide the same month never wait for each other. It outlives
    its group, since invoices are explained from it.
    """

    group = models.CharField(max_length=64)
    month = models.DateField()
    stamp = models.BigIntegerField()
    made_at = models.DateTimeField()
    content = models.BinaryField()
    # For staff alone: the EANs whose readings fall short.
    lacking = ArrayField(models.CharField(max_length=18))

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["group", "month"], name="pools_of_a_month")]

    def __str__(self) -> str:
        return f"{self.group} in {self.month:%Y-%m}"


class InvoicedPool(models.Model):
    """Says that a pool must be kept. Each batch of invoices adds its own, and so waits for none."""

    group = models.CharField(max_length=64)
    stamp = models.BigIntegerField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.group}, {self.stamp}"
