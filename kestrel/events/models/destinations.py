from django.db import models
from django.db.models import Q

from .subscriptions import Subscription


class Destination(models.Model):
    """A subscriber that staff set up: a webhook, or a relay to a RabbitMQ exchange."""

    name = models.SlugField(unique=True)
    url = models.CharField(
        "webhook URL", max_length=2000, blank=True, help_text="Each event is posted here."
    )
    exchange = models.CharField(
        max_length=200, blank=True, help_text="For a relay instead: a RabbitMQ topic exchange."
    )
    secret = models.TextField(blank=True, editable=False)
    subscription = models.OneToOneField(Subscription, models.CASCADE, editable=False)

    class Meta:
        verbose_name = "webhook or relay"
        verbose_name_plural = "webhooks and relays"
        constraints = [
            models.CheckConstraint(
                condition=Q(url="") ^ Q(exchange=""),
                name="webhook_or_relay",
                violation_error_message="Give either a webhook's URL or a relay's exchange.",
            )
        ]

    def __str__(self) -> str:
        return self.name
