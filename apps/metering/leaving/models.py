from django.db import models
from django.db.models import Q

from apps.contracts.models import Ending


class FinalReading(models.Model):
    """What the meter had counted when a contract ended. It stays when the ending is revoked.

    Readings that come later do not change it; billing corrects the final invoice for those.
    """

    ending = models.OneToOneField(
        Ending, models.PROTECT, primary_key=True, related_name="final_reading"
    )
    due_at = models.DateTimeField(
        null=True, blank=True, help_text="While it is awaited: when to look for it again."
    )
    recorded_at = models.DateTimeField(null=True, blank=True)
    estimated_intervals = models.PositiveIntegerField(
        default=0, help_text="Quarters of an hour, in the last settlement year."
    )
    import_register = models.DecimalField(max_digits=18, decimal_places=3, null=True, blank=True)
    export_register = models.DecimalField(max_digits=18, decimal_places=3, null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["due_at"], condition=Q(due_at__isnull=False), name="final_readings_due"
            )
        ]

    def __str__(self) -> str:
        return f"Final reading of {self.ending.contract_id} on {self.ending.ends_on}"
