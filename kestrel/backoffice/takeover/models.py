from django.db import models


class Takeover(models.Model):
    """The control totals of a book, or of gains and losses, that was stored."""

    files = models.TextField()
    totals = models.JSONField()
    left_out = models.BinaryField(
        null=True, help_text="A workbook of the rows that were not stored."
    )
    made_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.files
