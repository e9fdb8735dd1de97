"""Grid fees that are kept once, for all connections of an operator and capacity."""

from collections.abc import Sequence

from django.db import transaction

from apps.contracts.models import Connection, SharedGridFee
from apps.contracts.schemas import SharedGridFeesForm

from .connections import raise_versions


@transaction.atomic
def set_shared_grid_fees(forms: Sequence[SharedGridFeesForm]) -> None:
    """Replaces all fees of each operator and capacity that is given."""
    for form in forms:
        SharedGridFee.objects.filter(**_tariff(form)).delete()
        add_shared_grid_fees(form)


@transaction.atomic
def add_shared_grid_fees(form: SharedGridFeesForm) -> list[SharedGridFee]:
    """Each replaces a fee that starts on the same day."""
    fees = SharedGridFee.objects.bulk_create(
        [SharedGridFee(**_tariff(form), **vars(fee)) for fee in form.fees],
        update_conflicts=True,
        unique_fields=["grid_operator", "capacity", "starts_on"],
        update_fields=["per_day"],
    )
    raise_versions(Connection.objects.filter(**_tariff(form), own_grid_fees=False))
    return fees


@transaction.atomic
def remove_shared_grid_fee(fee: SharedGridFee) -> None:
    fee.delete()
    raise_versions(Connection.objects.filter(**_tariff(fee), own_grid_fees=False))


def _tariff(of: SharedGridFeesForm | SharedGridFee) -> dict[str, str]:
    return {"grid_operator": of.grid_operator, "capacity": of.capacity}
