"""Writing thousands of rows in one statement, without a model instance for each.

They travel as an array per column, which PostgreSQL reads faster than a JSON object per row.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import msgspec
from django.db import connection
from django.db.models import Model

from kestrel.core.sql import run

Rows = Sequence[Mapping[str, object]]

_encode = msgspec.json.Encoder().encode


def insert(model: type[Model], rows: Rows, on_conflict: str = "") -> None:
    """The rows all have the same keys, which are column names."""
    if rows:
        given, values = selecting(model, rows)
        table, names = model._meta.db_table, ", ".join(values)
        run(f"INSERT INTO {table} ({names}) SELECT {names} FROM {given} {on_conflict}", **values)


def selecting(model: type[Model], rows: Rows) -> tuple[str, dict[str, list[object]]]:
    """A subquery that gives these rows, each with its `place` from 1, and the values to bind."""
    types, arrays, selected = _types(model), [], []
    values: dict[str, list[object]] = {}
    for name in rows[0]:
        column, is_json = [row[name] for row in rows], types[name] == "jsonb"
        assert not (is_json and None in column), f"{name} would be stored as JSON's null."
        values[name] = [*map(_encode, column)] if is_json else column
        arrays.append(f"%({name})b::bytea[]" if is_json else f"%({name})s::{types[name]}[]")
        selected.append(f"convert_from({name}, 'UTF8')::jsonb AS {name}" if is_json else name)
    source = f"unnest({', '.join(arrays)}) WITH ORDINALITY AS t ({', '.join(values)}, place)"
    return f"(SELECT {', '.join(selected)}, place FROM {source}) AS given", values


@cache
def _types(model: type[Model]) -> dict[str, str]:
    """Without their lengths, since a cast cuts off what an insert would refuse."""
    fields = model._meta.concrete_fields
    return {each.attname: str(each.db_type(connection)).partition("(")[0] for each in fields}
