from collections.abc import Sequence

from apps.billing.ledger.models import Item
from apps.contracts.models import Move
from apps.metering import queries as metering


def change_marks(customer_id: str, eans: Sequence[str]) -> list[object]:
    """Cheap values, of which one differs when readings, money or a move have changed."""
    moves = Move.objects.filter(customer=customer_id).order_by("pk")
    return [
        sorted((channel, extent.version) for channel, extent in metering.extents(eans).items()),
        Item.objects.filter(customer=customer_id).count(),
        list(moves.values_list("saga__status", "saga__position")),
    ]
