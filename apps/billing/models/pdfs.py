import pgtrigger
from django.db import models
from django.db.models import Q

from .invoices import Invoice


class StoredPdf(models.Model):
    """An invoice's document, compressed with Zstandard. The database keeps it as it is."""

    invoice = models.OneToOneField(Invoice, models.PROTECT, primary_key=True, related_name="+")
    # The id of the row whose PDF is this one's prefix. It is no foreign key, since what points at
    # a customer's rows counts as that customer's data.
    base = models.BigIntegerField(null=True)
    # None for an invoice from before the store, until it has been drawn in the first layout.
    content = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["invoice"],
                condition=Q(base=None, content__isnull=False),
                name="pdfs_that_are_a_base",
            ),
            models.Index(fields=["invoice"], condition=Q(content=None), name="pdfs_to_draw"),
        ]
        triggers = [
            pgtrigger.Protect(
                name="frozen",
                operation=pgtrigger.Update | pgtrigger.Delete,
                condition=pgtrigger.Q(old__content__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return f"The PDF of invoice {self.pk}"
