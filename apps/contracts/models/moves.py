from django.db import models
from django.db.models import Q

from kestrel.core import notation
from kestrel.events.sagas.models import Saga

from .connections import Connection
from .contracts import Contract, Ending
from .customers import Customer


class Move(models.Model):
    """A customer moves house. How far that has come is in its saga, whose id it shares."""

    saga = models.OneToOneField(Saga, models.PROTECT, primary_key=True, related_name="+")
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="moves")
    move_out_on = models.DateField(help_text="The first day without supply at the old address.")
    move_in_on = models.DateField(help_text="The first day of supply at the new address.")
    note_for_staff = models.TextField(blank=True)
    needs_attention = models.BooleanField(default=False)
    awaits_market = models.BooleanField(
        db_default=False, default=False, help_text="Until the market has confirmed it as it is now."
    )

    def __str__(self) -> str:
        return f"Move of {self.customer_id} on {notation.day(self.move_out_on)}"

    @property
    def moving_legs(self) -> list["MoveLeg"]:
        """Those that go on at the new address. There is always one."""
        return [leg for leg in self.legs.all() if leg.new_connection_id]

    @property
    def ending_legs(self) -> list["MoveLeg"]:
        return [leg for leg in self.legs.all() if not leg.new_connection_id]


class MoveLeg(models.Model):
    """One of the contracts that move together, such as a household's electricity or its gas.

    One with no new connection ends with the move, such as gas when the new home has none.
    """

    move = models.ForeignKey(Move, models.CASCADE, related_name="legs")
    contract = models.ForeignKey(Contract, models.PROTECT, related_name="move_legs")
    new_connection = models.ForeignKey(Connection, models.PROTECT, null=True, related_name="+")
    new_contract = models.OneToOneField(
        Contract,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Reserved, until the last step.",
    )
    ending = models.OneToOneField(Ending, models.PROTECT, null=True, blank=True, related_name="+")
    under_way = models.BooleanField(default=True, help_text="Until it is completed or canceled.")

    class Meta:
        ordering = ["id"]
        verbose_name = "contract that moves"
        verbose_name_plural = "contracts that move"
        constraints = [
            models.UniqueConstraint(
                fields=["contract"], condition=Q(under_way=True), name="one_move_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"{self.contract_id} to {self.new_connection_id or 'its end'}"

    @property
    def reservation(self) -> Contract:
        """The new contract of a leg that moves."""
        assert self.new_contract
        return self.new_contract
