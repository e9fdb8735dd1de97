from django.contrib.admin.models import LogEntry
from django.contrib.postgres.fields import ArrayField
from django.db import models


class Scope(models.TextChoices):
    UPLOAD = "upload", "Upload readings"
    READ = "read", "Read everything"
    ADMIN = "admin", "Read and change everything"


class Token(models.Model):
    """An API token. Only its hash is kept, so the secret is shown once."""

    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=10, choices=Scope)
    eans = ArrayField(
        models.CharField(max_length=18),
        default=list,
        blank=True,
        verbose_name="EANs",
        help_text="The connections that it is limited to; none means all.",
    )
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class IdempotencyKey(models.Model):
    """The answer to a POST, committed together with what that POST changed."""

    token = models.ForeignKey(Token, models.CASCADE, db_index=False)
    key = models.CharField(max_length=255)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    content_type = models.TextField()
    body = models.BinaryField()
    created_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token", "key"], name="one_answer_per_key")]

    def __str__(self) -> str:
        return self.key


class Submission(models.Model):
    """A form that was sent. It leads nowhere while it is being handled."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    led_to = models.TextField(blank=True)
    said = models.JSONField(default=list)
    created_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.fingerprint


class Tally(models.Model):
    """How often a caller without a login has done one thing, in the hour from `since`."""

    key = models.CharField(max_length=64, primary_key=True)
    since = models.DateTimeField()
    count = models.PositiveIntegerField()

    class Meta:
        verbose_name_plural = "tallies"

    def __str__(self) -> str:
        return self.key


class StaffChange(LogEntry):
    """Who changed what in the admin, and when, with the values before and after."""

    class Meta:
        proxy = True
        verbose_name_plural = "staff log"
