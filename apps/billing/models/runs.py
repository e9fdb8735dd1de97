from collections.abc import Iterator
from datetime import time
from decimal import Decimal
from functools import cached_property
from heapq import nlargest
from itertools import chain, islice

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q, Sum
from msgspec import Struct

from apps.contracts.models import Contract
from kestrel.core import notation

from .fields import StructField

MOST_HELD_LISTED = 10_000


class Held(Struct, frozen=True):
    contract: str
    code: str
    reason: str


class Amount(Struct, frozen=True):
    """All that a run has for one contract."""

    contract: str
    invoices: int
    total: Decimal


class Progress(Struct, frozen=True):
    contracts: int
    checked: int
    issued: int
    total: Decimal
    held: int

    @property
    def is_done(self) -> bool:
        return self.checked == self.contracts


class BillRun(models.Model):
    """Cut into batches when it starts. It is done when they all are."""

    until = models.DateField()
    dry_run = models.BooleanField(default=False, help_text="Counts, and issues nothing.")
    started_at = models.DateTimeField()
    started_by = models.CharField(max_length=200)
    notes = ArrayField(models.TextField(), default=list)

    def __str__(self) -> str:
        return (
            f"{'Dry' if self.dry_run else 'Bill'} run {self.pk}, until {notation.day(self.until)}"
        )

    @cached_property
    def progress(self) -> Progress:
        done = Q(finished_at__isnull=False)
        sums = self.batches.aggregate(
            contracts=Sum("size", default=0),
            checked=Sum("size", filter=done, default=0),
            issued=Sum("issued", default=0),
            total=Sum("total", default=Decimal("0.00")),
            held=Sum("held_count", default=0),
        )
        return Progress(**sums)

    @property
    def held(self) -> list[Held]:
        """The first `MOST_HELD_LISTED`."""
        lists = self.batches.filter(held_count__gt=0).order_by("pk").values_list("held", flat=True)
        return list(islice(chain.from_iterable(lists.iterator(20)), MOST_HELD_LISTED))

    def amounts(self) -> Iterator[Amount]:
        """Of a dry run, in order of contract. A real one has its invoices."""
        batches = self.batches.filter(run__dry_run=True, issued__gt=0).order_by("pk")
        for pk in batches.values_list("pk", flat=True):
            yield from self.batches.values_list("amounts", flat=True).get(pk=pk)

    def largest_amounts(self, count: int) -> list[Amount]:
        return nlargest(count, self.amounts(), key=lambda each: abs(each.total))


class Batch(models.Model):
    """The contracts from `first` through `last`. It is billed and finished in one transaction."""

    run = models.ForeignKey(BillRun, models.CASCADE, related_name="batches")
    first = models.CharField(max_length=64)
    last = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    finished_at = models.DateTimeField(null=True)
    issued = models.PositiveIntegerField(default=0)
    total = models.DecimalField(max_digits=18, decimal_places=2, default=Decimal(0))
    held = StructField(list[Held], default=list)
    held_count = models.PositiveIntegerField(default=0)
    amounts = StructField(list[Amount], default=list)

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


class Hold(models.Model):
    """Why the last attempt to bill a contract left something undone. It goes when one succeeds."""

    contract = models.OneToOneField(Contract, models.CASCADE, primary_key=True, related_name="hold")
    code = models.CharField("cause", max_length=40)
    reason = models.TextField()
    since = models.DateTimeField()

    class Meta:
        verbose_name = "held contract"

    def __str__(self) -> str:
        return self.contract_id


class Schedule(models.Model):
    """One row: whether a bill run starts by itself every day."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    enabled = models.BooleanField("start a bill run every day", default=False)
    at = models.TimeField("at", default=time(6), help_text="Local time.")
    last_run_on = models.DateField(null=True, editable=False)

    class Meta:
        verbose_name = "bill run schedule"
        verbose_name_plural = "bill run schedule"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_schedule")]

    def __str__(self) -> str:
        return f"Every day at {self.at:%H:%M}" if self.enabled else "Switched off"
