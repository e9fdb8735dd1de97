import uuid
from collections.abc import Collection
from datetime import date
from itertools import pairwise

from dateutil.relativedelta import relativedelta
from django.contrib.postgres.constraints import ExclusionConstraint
from django.contrib.postgres.fields import ArrayField, DateRangeField, RangeOperators
from django.db import models
from django.db.models import F, Func, Q

from kestrel.core import notation
from kestrel.core.choices import Choices
from kestrel.core.periods import add_months

from .connections import Connection
from .customers import Customer
from .products import Product


class SignedContracts(models.Manager["Contract"]):
    def get_queryset(self) -> models.QuerySet["Contract"]:
        return super().get_queryset().filter(status=Contract.Status.SIGNED)


class Contract(models.Model):
    """The supply of one connection to one customer on one product, from `starts_on` to `ends_on`.

    Its customer, connection and product never change, nor does its start once it is signed. A
    change of product, a rollover and a move each end it and start another that `follows` it. So
    its settlement years run from `starts_on`, and only `ends_on` closes one early.

    `ends_on` is the date of its one standing `Ending`, and None without one. It changes only under
    the contract's lock, and can move both ways: also to before days that have been billed.

    `objects` and the related managers see signed contracts alone, which are the only ones to bill
    or show. A join or plain SQL has to filter on `status` itself.
    """

    class Status(Choices):
        RESERVED = "reserved", "Reserved by a move"
        SIGNED = "signed"
        CANCELED = "canceled", "Canceled, or voided"

    class Invoicing(models.TextChoices):
        YEARLY = "yearly"
        MONTHLY = "monthly"

    id = models.CharField(primary_key=True, max_length=64)
    status = models.CharField(max_length=16, choices=Status, default=Status.SIGNED)
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="contracts")
    connection = models.ForeignKey(Connection, models.PROTECT, related_name="contracts")
    product = models.ForeignKey(Product, models.PROTECT, related_name="contracts")
    starts_on = models.DateField("from")
    ends_on = models.DateField("to", null=True, blank=True, help_text="The first day without it.")
    invoicing = models.CharField(max_length=16, choices=Invoicing, default=Invoicing.YEARLY)
    # The days on which it turns to the other way of invoicing. `invoicing` holds after the last.
    invoicing_changes = ArrayField(models.DateField(), default=list, db_default=[], editable=False)
    instalment = models.DecimalField(
        max_digits=10, decimal_places=2, null=True, blank=True, help_text="Per month, with VAT."
    )
    instalment_chosen_on = models.DateField(
        null=True, editable=False, help_text="Empty where a settlement has set the amount."
    )
    fixed_until = models.DateField(
        null=True, blank=True, help_text="The end of its fixed term, not of supply."
    )
    signed_on = models.DateField(help_text="The cooling-off period runs from this day.")
    taken_over_on = models.DateField(
        null=True, editable=False, help_text="Before this day, another system kept it."
    )
    follows = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="successors"
    )
    void_reason = models.CharField("voided because", max_length=500, blank=True, editable=False)

    objects = SignedContracts()
    of_any_status = models.Manager["Contract"]()

    class Meta:
        constraints = [
            # A reservation may overlap the days that an occupant is about to give up by moving.
            ExclusionConstraint(
                name="one_contract_per_connection_at_a_time",
                expressions=[
                    ("connection", RangeOperators.EQUAL),
                    ("status", RangeOperators.EQUAL),
                    (
                        Func(
                            "starts_on",
                            "ends_on",
                            function="daterange",
                            output_field=DateRangeField(),
                        ),
                        RangeOperators.OVERLAPS,
                    ),
                ],
                condition=~Q(status="canceled"),
            ),
            models.CheckConstraint(
                condition=Q(ends_on__gt=F("starts_on")),
                name="contract_ends_after_its_start",
                violation_error_message="A contract must end after its start.",
            ),
            models.CheckConstraint(
                condition=Q(instalment__gte=0),
                name="instalment_not_negative",
                violation_error_message="An instalment cannot be negative.",
            ),
        ]

    def __str__(self) -> str:
        return self.id

    def validate_constraints(self, exclude: Collection[str] | None = None) -> None:
        """A form leaves overlaps to the operation, which can name the other contract."""
        super().validate_constraints({*(exclude or ()), "connection"})

    @property
    def kept_from(self) -> date:
        return self.taken_over_on or self.starts_on

    @property
    def invoicing_from(self) -> date:
        return self.invoicing_changes[-1] if self.invoicing_changes else self.starts_on

    def invoicing_on(self, day: date) -> str:
        if not sum(each > day for each in self.invoicing_changes) % 2:
            return self.invoicing
        return next(each for each in self.Invoicing.values if each != self.invoicing)

    def invoicing_after(self, day: date) -> dict[str, object]:
        """The fields for a contract that follows it from this day."""
        changes = [each for each in self.invoicing_changes if each > day]
        return {"invoicing": self.invoicing, "invoicing_changes": changes}

    def yearly_days_from(self, day: date) -> tuple[date, date] | None:
        """The start and end of the yearly invoicing that this day lies in, or else of the next."""
        end = self.ends_on or date.max
        edges = [self.starts_on, *(x for x in self.invoicing_changes if x < end), end]
        for first, until in pairwise(edges):
            if until > day and self.invoicing_on(first) == self.Invoicing.YEARLY:
                return first, until
        return None

    def anniversary_by(self, day: date) -> date:
        """The start of the settlement year that this day lies in."""
        return add_months(self.starts_on, 12 * relativedelta(day, self.starts_on).years)

    def overlaps(self, other: "Contract") -> bool:
        return max(self.starts_on, other.starts_on) < min(
            self.ends_on or date.max, other.ends_on or date.max
        )

    def supplies_on(self, day: date) -> bool:
        return self.starts_on <= day and (self.ends_on is None or day < self.ends_on)


class Ending(models.Model):
    """Why a contract ends, and when. It stands until it is revoked, and never stands again.

    Billing's rules, each checked under the contract's lock:

    - An ending has one closing invoice at most, also when that one has been credited. The invoice
      is a final one if `is_final`; otherwise supply goes on, and it is a settlement.
    - A revoked ending is never invoiced. An invoice that it already has gets a credit note.
    - A `provisional` ending belongs to a move that can still be compensated, or is one that the
      market has yet to confirm. Only a move's own command invoices one; a bill run charges
      nothing for the settlement year that it closes.
    - Any other standing ending is invoiced by whichever comes first: the event of its final
      reading, or a bill run.
    """

    class Cause(models.TextChoices):
        AGREED = "agreed", "Agreed at signing"
        NOTICE = "notice", "Notice, or a switch of supplier"
        COOLING_OFF = "cooling_off", "Canceled while cooling off"
        MOVE = "move", "Moved house"
        LET_AGAIN = "let_again", "The address has a next occupant"
        PRODUCT_CHANGE = "product_change", "Changed product"
        ROLLOVER = "rollover", "Rolled over after the fixed term"
        DEBT = "debt", "Ended for debt"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    contract = models.ForeignKey(Contract, models.PROTECT, related_name="endings")
    ends_on = models.DateField()
    cause = models.CharField(max_length=16, choices=Cause)
    reason = models.CharField(max_length=500, blank=True)
    provisional = models.BooleanField(default=False)
    exit_fee_waived = models.BooleanField(default=False)
    replaces = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="The later ending that this one brought forward, and that reopening restores.",
    )
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)
    revoked_reason = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["contract"], condition=Q(revoked_at=None), name="one_standing_ending"
            )
        ]

    def __str__(self) -> str:
        return f"{self.contract_id} ends on {notation.day(self.ends_on)}"

    @property
    def stands(self) -> bool:
        return self.revoked_at is None

    @property
    def is_final(self) -> bool:
        """Whether the customer stops being supplied at this connection."""
        return self.cause not in (self.Cause.PRODUCT_CHANGE, self.Cause.ROLLOVER)
