from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q

from .subscriptions import Subscription


class Destination(models.Model):
    """A subscriber that staff set up: a webhook, or a relay to RabbitMQ or Kafka."""

    name = models.SlugField(unique=True)
    url = models.CharField(
        "webhook URL", max_length=2000, blank=True, help_text="Each event is posted here."
    )
    exchange = models.CharField(
        max_length=200, blank=True, help_text="For a relay instead: a RabbitMQ topic exchange."
    )
    topic = models.CharField(
        max_length=249,
        blank=True,
        validators=[
            RegexValidator(
                r"\A[A-Za-z0-9._-]+\Z", "A topic has only letters, digits, and . _ or -."
            )
        ],
        help_text="Or a Kafka topic.",
    )
    secret = models.TextField(blank=True, editable=False)
    subscription = models.OneToOneField(Subscription, models.CASCADE, editable=False)

    class Meta:
        verbose_name = "webhook or relay"
        verbose_name_plural = "webhooks and relays"
        constraints = [
            models.CheckConstraint(
                condition=Q(url="", exchange="", topic__gt="")
                | Q(topic="") & (Q(url="") ^ Q(exchange="")),
                name="webhook_or_relay",
                violation_error_message="Give one of a webhook's URL, an exchange and a topic.",
            )
        ]

    def __str__(self) -> str:
        return self.name
