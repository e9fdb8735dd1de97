from django.db import models


class Report(models.Model):
    """Has no table: it gives the reports a place in the admin, and a permission."""

    class Meta:
        managed = False
        default_permissions = ["view"]

    def __str__(self) -> str:
        return "Report"
