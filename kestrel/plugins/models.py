from django.db import models


class Addition(models.Model):
    """Something that a plugin has declared while it ran on this database."""

    kind = models.TextField()
    name = models.TextField()
    package = models.TextField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="one_addition")]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"
