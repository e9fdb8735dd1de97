from django.db import models


class Preview(models.Model):
    """Has no table: it gives the previews a place in the admin, and a permission."""

    class Meta:
        managed = False
        default_permissions = ["view"]
        verbose_name_plural = "mails and documents"

    def __str__(self) -> str:
        return "Preview"
