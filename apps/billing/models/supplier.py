from django.db import models
from django.db.models import Q

from apps.contracts.models import Addressed


class Supplier(Addressed):
    """Whoever runs this installation. Invoices copy it, so a change shows on later ones only."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    name = models.CharField(max_length=200)
    email = models.EmailField()
    phone = models.CharField(max_length=40, blank=True)
    website = models.CharField(max_length=200, blank=True)
    vat_id = models.CharField("VAT id", max_length=32)
    chamber_of_commerce = models.CharField("chamber of commerce number", max_length=32)
    iban = models.CharField("IBAN", max_length=34)
    bic = models.CharField("BIC", max_length=11, blank=True)
    creditor_id = models.CharField(
        "SEPA creditor id", max_length=35, blank=True, help_text="Needed for direct debits."
    )

    class Meta:
        verbose_name_plural = "supplier"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_supplier")]

    def __str__(self) -> str:
        return self.name
