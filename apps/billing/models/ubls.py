import pgtrigger
from django.db import models

from .invoices import Invoice


class StoredUbl(models.Model):
    """An invoice's XML as it was first given out. The database keeps it as it is."""

    invoice = models.OneToOneField(Invoice, models.PROTECT, primary_key=True, related_name="+")
    content = models.BinaryField()

    class Meta:
        triggers = [pgtrigger.Protect(name="frozen", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"The UBL of invoice {self.pk}"
