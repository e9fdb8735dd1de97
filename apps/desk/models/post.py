"""Mail that goes on paper."""

from django.db import models

from apps.contracts.models import Customer
from kestrel.mail.models import Mail


class Letter(Mail):
    """A mail that has no address, or that was refused."""

    class Meta:
        proxy = True
        verbose_name = "letter to post"
        verbose_name_plural = "letters to post"


class PrintRun(models.Model):
    """The letters of one PDF. Only these are marked as sent when it has been posted."""

    MOST_LETTERS = 200

    post_on = models.DateField("to post on")
    both_sides = models.BooleanField("printed on both sides")
    created_at = models.DateTimeField()
    posted_on = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Print run {self.pk}"


class Envelope(models.Model):
    run = models.ForeignKey(PrintRun, models.CASCADE, related_name="envelopes")
    mail = models.OneToOneField(Mail, models.CASCADE, related_name="envelope")
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="+")
    address = models.TextField()

    def __str__(self) -> str:
        return ", ".join(self.address.splitlines())
