import uuid
from datetime import timedelta

from django.db import models

from apps.contracts.models import Contract, Customer
from kestrel.mail.attachments import Attachment


class DaySummary(models.Model):
    """One EAN's local day in Wh or litres, as far as the portal's subscriber has come.

    The three groups are those of a `sums.Sums`, cut at `measured_until`.
    """

    pk = models.CompositePrimaryKey("ean", "day")
    ean = models.CharField("EAN", max_length=18, db_collation="C")
    day = models.DateField()
    # The end of the day's last interval that is no estimate.
    measured_until = models.DateTimeField(null=True)

    measured_import = models.BigIntegerField()
    measured_export = models.BigIntegerField()
    estimated_import = models.BigIntegerField()
    estimated_export = models.BigIntegerField()
    beyond_import = models.BigIntegerField()
    beyond_export = models.BigIntegerField()
    measured_intervals = models.SmallIntegerField()
    estimated_intervals = models.SmallIntegerField()
    beyond_intervals = models.SmallIntegerField()
    # How far into the day each direction's last measured interval ends. Older rows do not say.
    import_quarters = models.SmallIntegerField(null=True)
    export_quarters = models.SmallIntegerField(null=True)

    class Meta:
        verbose_name_plural = "day summaries"

    def __str__(self) -> str:
        return f"{self.ean} on {self.day}"


class MonthlyMail(models.Model):
    """Whether a customer wants the monthly mail, and how far it has come. No row means yes."""

    customer = models.OneToOneField(
        Customer, models.CASCADE, primary_key=True, related_name="monthly_mail"
    )
    wanted = models.BooleanField(default=True)
    # The first day after the last month that was dealt with.
    done_until = models.DateField(null=True)

    def __str__(self) -> str:
        return f"Monthly mail to {self.customer_id}"


class Draft(models.Model):
    """What a visitor has typed at /join/, by step. Their browser has its id in a cookie."""

    KEPT_FOR = timedelta(days=2)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    answers = models.JSONField(default=dict)
    changed_at = models.DateTimeField(db_index=True)
    # The sign-up that it last became, and whether no answer has changed since.
    signup_id = models.CharField(max_length=64, blank=True)
    is_as_signed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.pk)


class Agreement(models.Model):
    """The PDF of contracts that were signed together, as it was mailed."""

    customer = models.ForeignKey(Customer, models.CASCADE, related_name="agreements")
    contracts = models.ManyToManyField(Contract, related_name="agreements")
    pdf = models.BinaryField()
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"contract-{self.pk}"

    @property
    def file(self) -> Attachment:
        return Attachment("contract.pdf", bytes(self.pdf), "application/pdf")
