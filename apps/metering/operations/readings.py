"""The one way in for interval readings, from the API, from files and from the demo."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from django.db import transaction

from apps.metering.operations.screening import screen
from apps.metering.queries.sites import sites_of
from apps.metering.registers.deriving import follow_changes
from apps.metering.schemas import Run, Source, UploadResult
from apps.metering.store.channels import is_ean
from apps.metering.store.precedence import merge
from apps.metering.store.spreading import on_grid
from apps.metering.store.tables import lock_points
from apps.metering.validation.screening import check_run, check_size
from kestrel.events.operations import first_sightings


@transaction.atomic
def store_readings(
    runs: Sequence[Run],
    *,
    now: datetime,
    source: Source = Source.API,
    only_eans: Collection[str] | None = None,
) -> UploadResult:
    """Stores the good runs, and publishes what they changed. A bad run is only rejected.

    To call this more than once in a transaction, lock all its EANs first with `lock_eans`.
    """
    check_size(runs)
    screened = screen(runs, check_run, only_eans=only_eans, now=now)
    buffer = screened.buffer
    fresh, repeated = _split_seen(screened.readings, now)

    incoming = on_grid(fresh, source=source, now=now)
    rest = buffer.append(incoming)
    places = buffer.places(rest.channels, rest.slots)
    counts = merge(buffer.data, places, rest.data, now=now)
    counts["accepted"] += len(incoming.slots) - len(rest.slots)
    follow_changes(buffer, screened.sites, now=now)
    buffer.save(now=now)

    counts["duplicates"] += len(on_grid(repeated, source=source, now=now).slots)
    return screened.result.model_copy(update=counts)


def _split_seen(runs: list[Run], now: datetime) -> tuple[list[Run], list[Run]]:
    """The runs that are new, and those whose CloudEvent has come before."""
    firsts = iter(first_sightings([run.cloud_event for run in runs if run.cloud_event], now=now))
    fresh: list[Run] = []
    repeated: list[Run] = []
    for run in runs:
        (repeated if run.cloud_event and not next(firsts) else fresh).append(run)
    return fresh, repeated


@transaction.atomic
def lock_eans(commodities: Mapping[str, str]) -> None:
    """Takes the commodity of each EAN, which counts for one that has no readings or connection."""
    registered = {ean: site.commodity for ean, site in sites_of(commodities).items()}
    lock_points({ean: each for ean, each in commodities.items() if is_ean(ean)} | registered)
