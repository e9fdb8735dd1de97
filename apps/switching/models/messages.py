from datetime import date

from django.db import models
from django.db.models import Q

from apps.contracts.models import Addressed, Commodity, Contract
from kestrel.core import notation
from kestrel.core.choices import Choices
from kestrel.events.sagas.models import Saga

from .signups import Supply


class MarketRequest(models.Model):
    """A question to the market, and its answer. It changes under its saga's lock, then its own.

    One that is no longer `wanted` is withdrawn if it was open. If the market confirms it all the
    same, or had done so, another request `reverses` it.
    """

    class Kind(Choices):
        FIND_EAN = "find_ean", "Find the EAN"
        SWITCH = "switch"
        MOVE_IN = "move_in", "Move in"
        MOVE_OUT = "move_out", "Move out"
        END_OF_SUPPLY = "end_of_supply", "End of supply"

    class Status(Choices):
        OPEN = "open"
        HELD = "held", "Held for staff"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"
        EXPIRED = "expired", "Not answered in time"
        WITHDRAWN = "withdrawn"

    GAINS = (Kind.SWITCH, Kind.MOVE_IN)
    LOSSES = (Kind.MOVE_OUT, Kind.END_OF_SUPPLY)
    AWAITED = (Status.OPEN, Status.HELD)
    FAILED = (Status.REJECTED, Status.EXPIRED)

    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    ean = models.CharField("EAN", max_length=18, blank=True, db_index=True)
    commodity = models.CharField(max_length=16, choices=Commodity)
    on = models.DateField("for")
    agreed_on = models.DateField("confirmed for", null=True, blank=True)
    dossier = models.CharField(max_length=64, blank=True)
    code = models.CharField("rejection code", max_length=16, blank=True)
    reason = models.TextField("remark", blank=True)
    wanted = models.BooleanField(default=True)
    needs_attention = models.BooleanField(default=False)
    saga = models.ForeignKey(Saga, models.PROTECT, null=True, blank=True, related_name="+")
    supply = models.ForeignKey(
        Supply, models.SET_NULL, null=True, blank=True, related_name="requests"
    )
    contract = models.ForeignKey(
        Contract, models.PROTECT, null=True, blank=True, related_name="market_requests"
    )
    reverses = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="reversal"
    )
    created_at = models.DateTimeField()
    due_at = models.DateTimeField("answer by")
    answered_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["due_at"], condition=Q(status__in=["open", "held"]), name="awaited_requests"
            ),
            models.Index(
                fields=["id"], condition=Q(needs_attention=True), name="requests_for_staff"
            ),
        ]

    def __str__(self) -> str:
        if self.kind == self.Kind.FIND_EAN:
            return f"Find the EAN for {self.commodity}"
        return f"{self.get_kind_display()} on {notation.day(self.day)}, {self.ean}"

    @property
    def day(self) -> date:
        """The market's date, or until it gives one, ours."""
        return self.agreed_on or self.on

    @property
    def is_open(self) -> bool:
        return self.status == self.Status.OPEN

    @property
    def is_awaited(self) -> bool:
        return self.status in self.AWAITED

    @property
    def is_confirmed(self) -> bool:
        return self.status == self.Status.CONFIRMED

    @property
    def name(self) -> str:
        """Of whom it is for; empty once they are erased."""
        if self.supply:
            return self.supply.signup.name
        return self.contract.customer.name if self.contract else ""

    @property
    def place(self) -> Addressed | None:
        """Known for a sign-up, and for a connection that is being left."""
        if self.supply:
            return self.supply.signup
        is_there = self.contract and self.contract.connection_id == self.ean
        return self.contract.connection if self.contract and is_there else None


class MarketNotice(models.Model):
    """What the market tells unasked. One that comes before what it is about waits for that."""

    class Kind(Choices):
        LOSS = "loss"
        LOSS_WITHDRAWN = "loss_withdrawn", "Loss withdrawn"
        MASTER_DATA = "master_data", "Master data"
        READING = "reading", "Agreed reading"

    class Status(Choices):
        WAITING = "waiting"
        APPLIED = "applied"
        SET_ASIDE = "set_aside", "Set aside"

    kind = models.CharField(max_length=16, choices=Kind)
    ean = models.CharField("EAN", max_length=18, db_index=True)
    on = models.DateField("for")
    dossier = models.CharField(max_length=64, blank=True)
    content = models.JSONField(default=dict, blank=True)
    fingerprint = models.CharField(max_length=64, unique=True, help_text="Tells a repeat.")
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    outcome = models.TextField(blank=True)
    needs_attention = models.BooleanField(default=False)
    contract = models.ForeignKey(
        Contract, models.PROTECT, null=True, blank=True, related_name="market_notices"
    )
    received_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=Q(needs_attention=True), name="notices_for_staff")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {notation.day(self.on)}, {self.ean}"
