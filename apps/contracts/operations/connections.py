from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, QuerySet

from apps.contracts import queries
from apps.contracts.events import ConnectionChanged
from apps.contracts.models import Commodity, Connection, CorrectionFactor, GridFee
from apps.contracts.schemas import ConnectionChange, ConnectionForm
from kestrel.core.refusals import Refusal
from kestrel.events.bus import publish

from . import rows

BILLED_BY = {
    "capacity",
    "correction_factors",
    "grid_fees",
    "grid_operator",
    "off_peak_from",
    "residential",
}


class FactorWithoutGas(Refusal):
    pass


@transaction.atomic
def add_connections(forms: Sequence[ConnectionForm]) -> list[Connection]:
    connections = [
        Connection(**rows.columns(Connection, vars(form)), own_grid_fees=form.grid_fees is not None)
        for form in forms
    ]
    rows.insert_new(Connection, connections)
    _add_timelines(forms)
    return connections


@transaction.atomic
def change_connection(ean: str, change: ConnectionChange) -> Connection:
    """Days that are billed already get a correction from the next bill run."""
    connection = rows.referred_to(Connection, [queries.connection(ean).ean], lock=True)[ean]
    [before] = ConnectionForm.of([connection])
    after = before.model_copy(update=rows.given(change))
    rows.update(connection, vars(after) | {"own_grid_fees": after.grid_fees is not None})
    if any(getattr(before, name) != getattr(after, name) for name in BILLED_BY):
        GridFee.objects.filter(connection=ean).delete()
        CorrectionFactor.objects.filter(connection=ean).delete()
        _add_timelines([after])
        raise_versions(Connection.objects.filter(pk=ean))
    if (before.capacity, before.off_peak_from) != (after.capacity, after.off_peak_from):
        publish(ConnectionChanged(ean=ean))
    return queries.connection(ean)


def raise_versions(connections: QuerySet[Connection]) -> None:
    locked = connections.order_by("pk").select_for_update(no_key=True, of=["self"])
    Connection.objects.filter(pk__in=locked.values("pk")).update(version=F("version") + 1)


def _add_timelines(forms: Sequence[ConnectionForm]) -> None:
    for form in forms:
        if form.correction_factors and form.commodity != Commodity.GAS:
            raise FactorWithoutGas(f"Correction factors are for gas, which {form.ean} is not.")
    GridFee.objects.bulk_create(
        GridFee(connection_id=form.ean, **vars(fee))
        for form in forms
        for fee in form.grid_fees or []
    )
    CorrectionFactor.objects.bulk_create(
        CorrectionFactor(connection_id=form.ean, **vars(factor))
        for form in forms
        for factor in form.correction_factors
    )
