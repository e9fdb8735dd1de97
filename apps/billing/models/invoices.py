from decimal import Decimal

import pgtrigger
from django.contrib.postgres.constraints import ExclusionConstraint
from django.contrib.postgres.fields import DateRangeField, RangeOperators
from django.db import models
from django.db.models import F, Func, Q
from django.db.models.functions import Cast

from apps.billing.cycle.drafts import Kind
from apps.billing.rating.kinds import LINE_TYPES, Group
from apps.billing.rating.lines import Line, Vat, net_of
from apps.contracts.models import Contract, Customer, Ending
from kestrel.core.periods import Period
from kestrel.core.registry import some

from .fields import StructField
from .statement import Basis, Statement
from .wording import KINDS


class Invoice(models.Model):
    """A frozen copy: it can be shown from its own row alone, and the database keeps it as it is.

    `total` is what is left to pay, or to refund when it is negative. Deducted instalments are
    among the lines, and their VAT is taken off `vat_lines`.
    """

    # Its place in the one series of numbers, which has no gaps.
    id = models.BigIntegerField(primary_key=True)
    number = models.CharField(max_length=32, unique=True, db_collation="C")
    kind = models.CharField(max_length=16, choices=[(str(k), v) for k, v in KINDS.items()])
    contract = models.ForeignKey(Contract, models.PROTECT, related_name="invoices", db_index=False)
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="invoices", db_index=False)
    ending = models.OneToOneField(
        Ending, models.PROTECT, null=True, blank=True, related_name="invoice"
    )
    credits = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="credit_note"
    )
    reason = models.CharField(max_length=500, blank=True, help_text="Of a credit note.")
    year_starts_on = models.DateField("settlement year from")
    starts_on = models.DateField("from")
    ends_on = models.DateField("to")
    issued_on = models.DateField()
    due_on = models.DateField(help_text="When it is to be paid or refunded.")
    language = models.CharField(max_length=2)
    net = models.DecimalField(max_digits=16, decimal_places=2)
    vat = models.DecimalField("VAT", max_digits=16, decimal_places=2)
    total = models.DecimalField(max_digits=16, decimal_places=2)
    lines = StructField(list[Line])
    vat_lines = StructField(list[Vat])
    statement = StructField(Statement)
    basis = StructField(Basis)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["contract", "id"], name="invoices_of_a_contract"),
            models.Index(fields=["customer", "id"], name="invoices_of_a_customer"),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(total=F("net") + F("vat")), name="invoice_adds_up"),
            models.UniqueConstraint(
                fields=["contract", "starts_on"],
                condition=Q(kind="instalment"),
                name="one_instalment_a_month",
            ),
        ]
        triggers = [pgtrigger.Protect(name="frozen", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return self.number

    @property
    def period(self) -> Period:
        return Period(self.starts_on, self.ends_on)

    @property
    def is_credited(self) -> bool:
        return hasattr(self, "credit_note")

    @property
    def is_to_be_transferred(self) -> bool:
        return self.total > 0 and not self.statement.direct_debit

    @property
    def is_yearly(self) -> bool:
        """Whether it settles a year, or what there was of one, and so opens with a summary."""
        return self.kind in (Kind.SETTLEMENT, Kind.FINAL) and self.statement.invoicing == "yearly"

    @property
    def charges(self) -> list[Line]:
        """The lines, without the instalments that are deducted."""
        if not self.statement.deducted:
            return self.lines
        return [line for line in self.lines if not line.is_instalment]

    @property
    def costs(self) -> dict[Group, Decimal]:
        """The charges as supply, grid and taxes, without VAT."""
        return {group: net_of(x for x in self.charges if x.group == group) for group in Group}


@LINE_TYPES.needed_by
def _invoices_with(kind: str) -> str | None:
    stating = Invoice.objects.alias(json=Cast("lines", models.JSONField()))
    numbers = stating.filter(json__contains=[{"kind": kind}]).values_list("number", flat=True)
    return some("invoice", numbers)


class InvoiceCounter(models.Model):
    """One row. It is locked from numbering until commit, so a rollback leaves no gap."""

    last = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.last} invoices"


class BilledDays(models.Model):
    """Days of a connection that stand billed. A credit note deletes its invoice's rows."""

    # As a number, which makes the constraint's index several times quicker.
    ean = models.BigIntegerField()
    starts_on = models.DateField()
    ends_on = models.DateField()
    contract = models.ForeignKey(Contract, models.PROTECT, related_name="+", db_index=False)
    # None for days that were billed before the contract was taken over.
    invoice = models.ForeignKey(
        Invoice, models.PROTECT, null=True, related_name="billed_days", db_index=False
    )

    class Meta:
        verbose_name_plural = "billed days"
        constraints = [
            ExclusionConstraint(
                name="no_day_billed_twice",
                expressions=[
                    ("ean", RangeOperators.EQUAL),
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
            ),
            models.CheckConstraint(
                condition=Q(ends_on__gt=F("starts_on")), name="billed_days_are_not_empty"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.ean:018} from {self.starts_on} to {self.ends_on}"
