"""What the bank is told to collect or to pay out. None of it is booked until a statement has it."""

from collections import abc
from decimal import Decimal

from django.db import models
from django.db.models import Q

from apps.billing.collection.sepa import reasons
from apps.billing.ledger.models import Item
from apps.contracts.models import Customer, Mandate
from kestrel.core.choices import Choices


class Batch(models.Model):
    """One file for the bank. Its id is the file's message id and its batch id."""

    class Kind(Choices):
        COLLECTION = "collection"
        REFUNDS = "refunds"

    class Status(Choices):
        READY = "ready", "Ready to send"
        SENT = "sent"
        CANCELED = "canceled"

    id = models.CharField(primary_key=True, max_length=35)
    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=16, choices=Status, default=Status.READY)
    execute_on = models.DateField()
    count = models.PositiveIntegerField()
    total = models.DecimalField(max_digits=14, decimal_places=2)
    approved_by = models.CharField(max_length=200, blank=True)
    creditor_id = models.CharField(max_length=35, blank=True)
    creditor_name = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField()
    file = models.BinaryField()

    def __str__(self) -> str:
        return self.id


class Collection(Batch):
    class Meta:
        proxy = True


class RefundBatch(Batch):
    class Meta:
        proxy = True
        verbose_name = "refund file"


class Order(models.Model):
    """The debit of one item, or the refund of one customer's credit. Its id is end-to-end.

    A return can be imported before the payment that it takes back, so either may come first.

    A customer's orders in one file can be the parts of a joint debit. The bank knows only that, so
    its parts are paid, returned and freed together.
    """

    class Status(Choices):
        PENDING = "pending"
        PAID = "paid"
        RETURNED = "returned"
        CANCELED = "canceled"

    id = models.CharField(primary_key=True, max_length=35)
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="orders")
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="bank_orders")
    item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="orders")
    mandate = models.ForeignKey(Mandate, models.PROTECT, null=True, related_name="+")
    mandate_reference = models.CharField(max_length=35, blank=True)
    iban = models.CharField("IBAN", max_length=34)
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    joint_id = models.CharField(max_length=35, null=True)  # noqa: DJ001
    joint_amount = models.DecimalField(max_digits=14, decimal_places=2, null=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    paid_by = models.OneToOneField(Item, models.PROTECT, null=True, related_name="+")
    returned_by = models.OneToOneField(Item, models.PROTECT, null=True, related_name="+")
    return_code = models.CharField(max_length=35, blank=True)
    told_on = models.DateField(null=True, help_text="When the customer was told that it failed.")
    retry_allowed = models.BooleanField(
        default=False, db_default=False, help_text="Staff have said that it may be tried again."
    )
    unusual = models.CharField(max_length=200, blank=True, db_default="")

    class Meta:
        verbose_name = "debit or refund"
        verbose_name_plural = "debits and refunds"
        indexes = [
            models.Index(
                fields=["return_code"], condition=~Q(return_code=""), name="failed_orders"
            ),
            models.Index(
                fields=["joint_id"], condition=Q(joint_id__isnull=False), name="joint_debits"
            ),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(amount__gt=0), name="order_is_positive"),
            models.UniqueConstraint(
                fields=["item"], condition=Q(status="pending"), name="one_pending_debit_per_item"
            ),
            models.UniqueConstraint(
                fields=["customer"],
                condition=Q(status="pending", item=None),
                name="one_pending_refund_per_customer",
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @staticmethod
    def known_as(end_to_end_ids: abc.Collection[str]) -> Q:
        return Q(pk__in=end_to_end_ids, joint_id=None) | Q(joint_id__in=end_to_end_ids)

    @property
    def end_to_end_id(self) -> str:
        return self.joint_id or self.id

    @property
    def bank_amount(self) -> Decimal:
        return self.joint_amount or self.amount

    @property
    def is_refund(self) -> bool:
        return self.item_id is None

    @property
    def return_reason(self) -> str:
        return reasons.in_words(self.return_code)
