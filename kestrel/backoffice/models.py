from decimal import Decimal

from django.db import models

from kestrel.core.notation import euros


class ReadinessCheck(models.Model):
    """Only the last one that finished is kept, and any that is under way."""

    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Check {self.pk}"


class Obstacle(models.Model):
    """Something that would make a bill wrong, late or undeliverable."""

    found_by = models.ForeignKey(ReadinessCheck, models.CASCADE, related_name="obstacles")
    code = models.TextField("kind")
    subject = models.TextField()
    detail = models.TextField("what is wrong")
    link = models.TextField(blank=True, help_text="The page of the admin where it is mended.")

    class Meta:
        verbose_name_plural = "readiness"

    def __str__(self) -> str:
        return f"{self.subject}: {self.detail}"


class Comparison(models.Model):
    """Another system's bills beside Kestrel's rating. The totals are of those that were rated."""

    file = models.TextField()
    made_at = models.DateTimeField()
    equal = models.PositiveIntegerField(default=0)
    different = models.PositiveIntegerField(default=0)
    unrated = models.PositiveIntegerField("not rated", default=0)
    theirs = models.DecimalField(max_digits=18, decimal_places=2, default=0)
    ours = models.DecimalField(max_digits=18, decimal_places=2, default=0)

    class Meta:
        verbose_name = "shadow run"

    def __str__(self) -> str:
        return f"Shadow run of {self.file}"

    @property
    def summary(self) -> str:
        return (
            f"{self.equal:,} equal, {self.different:,} different, {self.unrated:,} not rated."
            f" Theirs add up to {euros(self.theirs)}, and Kestrel's to {euros(self.ours)}."
        )


class ComparedBill(models.Model):
    """A bill that differs, or that could not be rated: then `code` says why."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="bills")
    row = models.PositiveIntegerField()
    contract = models.TextField()
    starts_on = models.DateField("from", null=True)
    ends_on = models.DateField("to", null=True)
    theirs = models.DecimalField(max_digits=16, decimal_places=2, null=True)
    ours = models.DecimalField(max_digits=16, decimal_places=2, null=True)
    # As the API gives them.
    lines = models.JSONField(default=list)
    differences = models.JSONField(default=list)
    code = models.TextField(blank=True)
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.contract}, row {self.row}"

    @property
    def difference(self) -> Decimal | None:
        """Positive where Kestrel charges more."""
        return None if self.ours is None or self.theirs is None else self.ours - self.theirs
