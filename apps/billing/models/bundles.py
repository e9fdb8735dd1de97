from django.db import models

from .invoices import Invoice


class BundledInvoice(models.Model):
    """An invoice that shares its mail with the customer's others of that day."""

    invoice = models.OneToOneField(
        Invoice, models.PROTECT, primary_key=True, related_name="bundled"
    )
    # Empty while it waits for the others.
    mail_key = models.TextField(db_default="", db_index=True)
    # With the first invoice of a bundle: its cover sheet, compressed, once that has been drawn.
    cover = models.BinaryField(null=True)

    def __str__(self) -> str:
        return f"Invoice {self.pk}, in {self.mail_key or 'no mail yet'}"
