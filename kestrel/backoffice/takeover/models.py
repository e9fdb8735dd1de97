from django.db import models


class Takeover(models.Model):
    """The control totals of a book, or of gains and losses, that was stored."""

    files = models.TextField()
    totals = models.JSONField()
    made_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.files
