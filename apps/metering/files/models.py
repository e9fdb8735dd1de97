from django.db import models


class MeterFile(models.Model):
    """A file that was imported, or that waits in the admin for someone to accept its preview."""

    name = models.TextField(blank=True)
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    ean = models.CharField("EAN", max_length=18, blank=True, help_text="Empty if it has several.")
    uploaded_at = models.DateTimeField()
    imported_at = models.DateTimeField(null=True)
    # The file itself, compressed; only while it is a preview.
    waiting = models.BinaryField(null=True)

    layout = models.TextField()  # empty for a file that waits for staff to describe it
    is_layout_chosen = models.BooleanField(db_default=False, editable=False)
    contents = models.TextField(blank=True)
    counts = models.TextField("outcome", blank=True)
    rejected = models.JSONField(default=list)
    warnings = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(imported_at=None) ^ models.Q(waiting=None),
                name="meter_file_waits_or_is_imported",
            )
        ]

    def __str__(self) -> str:
        return self.name or f"Upload {self.pk}"


class SavedLayout(models.Model):
    """A layout of the staff's own."""

    name = models.CharField(max_length=100, unique=True)
    definition = models.JSONField(  # a `LayoutForm`, less its name
        help_text="As POST /layouts takes it. The manual's page on layouts has every field."
    )
    changed_at = models.DateTimeField(editable=False)

    class Meta:
        verbose_name = "file layout"

    def __str__(self) -> str:
        return self.name
