"""Extras and discounts. Billing has a class for each kind, which also rates it."""

from dataclasses import dataclass
from decimal import Decimal

from django.db import models
from django.db.models import F, Q
from django_stubs_ext import StrOrPromise

from kestrel.core.registry import Registry

from .contracts import Contract
from .products import Product


@dataclass(frozen=True, kw_only=True)
class ExtraRules:
    name: str
    label: StrOrPromise
    # How far its value can be from zero. Beyond that it is a slip, such as cents for euros.
    largest: Decimal
    # It is due on its `from` alone.
    is_one_day: bool = False
    # It is an offer: its dates say when a product's new contract must be signed to get it.
    is_for_newcomers: bool = False


EXTRA_KINDS: Registry[ExtraRules] = Registry("kind of extra")
# The ledger's roles that an extra can be booked on, with their labels.
EXTRA_ROLES: dict[str, StrOrPromise] = {}


def extra_kind_choices() -> list[tuple[str, StrOrPromise]]:
    return [(name, kind.label) for name, kind in EXTRA_KINDS.items()]


def extra_role_choices() -> list[tuple[str, StrOrPromise]]:
    return list(EXTRA_ROLES.items())


class Extra(models.Model):
    """A line of its own on the bills of a product, or of one contract. Negative for a discount."""

    product = models.ForeignKey(Product, models.CASCADE, null=True, related_name="extras")
    contract = models.ForeignKey(Contract, models.CASCADE, null=True, related_name="extras")
    text = models.CharField(max_length=100, help_text="As the customer reads it on the invoice.")
    kind = models.CharField(max_length=16, choices=extra_kind_choices)
    value = models.DecimalField(
        max_digits=12,
        decimal_places=6,
        help_text="In euros without VAT, or a percentage. Negative for a discount.",
    )
    starts_on = models.DateField("from")
    ends_on = models.DateField("to", null=True, blank=True, help_text="The first day without it.")
    vat_rate = models.DecimalField(
        "VAT rate",
        max_digits=5,
        decimal_places=4,
        null=True,
        blank=True,
        help_text="Such as 0.09. Empty for that of the tax row.",
    )
    role = models.CharField(
        "ledger role",
        max_length=20,
        blank=True,
        choices=extra_role_choices,
        help_text="Empty for extras or discounts, by its sign.",
    )

    class Meta:
        ordering = ["starts_on", "pk"]
        constraints = [
            models.CheckConstraint(
                condition=Q(product=None) ^ Q(contract=None), name="extra_has_one_owner"
            ),
            models.CheckConstraint(
                condition=Q(ends_on__gt=F("starts_on")),
                name="extra_ends_after_its_start",
                violation_error_message="An extra must end after its start.",
            ),
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def rules(self) -> ExtraRules:
        return EXTRA_KINDS[self.kind]
