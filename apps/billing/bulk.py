"""Writing thousands of rows in one statement, without a model instance for each."""

from collections.abc import Mapping, Sequence

import msgspec
from django.db.models import Model

from kestrel.core.sql import run


def insert(model: type[Model], rows: Sequence[Mapping[str, object]], on_conflict: str = "") -> None:
    """The rows all have the same keys, which are column names."""
    if rows:
        table, columns = model._meta.db_table, ", ".join(rows[0])
        run(
            f"INSERT INTO {table} ({columns}) SELECT {columns}"
            f" FROM jsonb_populate_recordset(NULL::{table}, %(rows)s::jsonb) {on_conflict}",
            rows=msgspec.json.encode(rows).decode(),
        )
