"""Settings and data must not depend on a plugin that is not installed."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import connection

from kestrel.core.registry import REGISTRIES
from kestrel.plugins.models import Addition
from kestrel.plugins.queries import additions, needs_of


def check_choices(**_: Any) -> list[checks.CheckMessage]:
    return [
        checks.Error(
            f"{each.chosen_by} is {name}, but there is no such {kind}. Install the plugin that has"
            f" it, or choose from {', '.join(sorted(each))}.",
            id="plugins.E001",
        )
        for kind, each in REGISTRIES.items()
        if each.chosen_by and (name := getattr(settings, each.chosen_by)) and name not in each
    ]


def check_data(*, databases: Sequence[str] | None, **_: Any) -> list[checks.CheckMessage]:
    """It also notes what is declared now, which is how a later start knows what has gone."""
    if not (databases and _has_table()):
        return []
    noted = list(Addition.objects.order_by("pk"))
    _note(noted)
    faults: list[checks.CheckMessage] = []
    for gone in (x for x in noted if x.kind in REGISTRIES and x.name not in REGISTRIES[x.kind]):
        if needs := needs_of(gone):
            fault = (
                f"The {gone} came from the plugin {gone.package}, and is no longer there."
                f" It is needed by {'; '.join(needs)}. Install that plugin again."
            )
            faults.append(checks.Error(fault, id="plugins.E002"))
        else:
            gone.delete()
    return faults


def note_after_migrating(**_: Any) -> None:
    if _has_table():
        _note(Addition.objects.all())


def _note(noted: Iterable[Addition]) -> None:
    known = {(each.kind, each.name, each.package) for each in noted}
    Addition.objects.bulk_create(
        [each for each in additions() if (each.kind, each.name, each.package) not in known],
        update_conflicts=True,
        unique_fields=["kind", "name"],
        update_fields=["package"],
    )


def _has_table() -> bool:
    return Addition._meta.db_table in connection.introspection.table_names()
