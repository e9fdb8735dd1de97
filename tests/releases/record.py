"""A pytest plugin that writes a release's interface, and samples of the JSON that its tests store.

docs/explanation/testing.md says how to run it.
"""

import json
import os
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection

COLUMNS = {
    "billing.SettlementYear": ["state"],
    "billing.Invoice": ["lines", "vat_lines", "statement", "basis"],
    "billing.TaxRow": ["electricity", "gas"],
    "billing.Batch": ["held"],
}
EVENTS = """
    SELECT 'event ' || type || ' ' || schema_version, convert_from(data, 'UTF8')
    FROM events_storedevent
"""

# By what is stored, and by each key or kind of line in it: the shortest text that has that.
shortest = {}


def features(value, path=""):
    yield path
    if isinstance(value, dict):
        for key, each in value.items():
            yield from features(each, f"{path}.{key}{f'={each}' if key == 'kind' else ''}")
    elif isinstance(value, list):
        for each in value:
            yield from features(each, f"{path}[]")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    if "db" in item.fixturenames:
        selects = [
            f"SELECT '{model}.{column}', {column}::text FROM {apps.get_model(model)._meta.db_table}"
            for model, columns in COLUMNS.items()
            for column in columns
        ]
        with connection.cursor() as cursor:
            cursor.execute(" UNION ".join([*selects, EVENTS]))
            for what, text in cursor.fetchall():
                for feature in features(json.loads(text)):
                    shortest[what, feature] = min(
                        shortest.get((what, feature), text), text, key=len
                    )
    return result


def pytest_sessionfinish():
    from tests.releases import interface  # which needs Django to have started

    folder = Path(os.environ["RECORD_INTO"])
    samples = sorted({(what, text) for (what, _), text in shortest.items()})
    _write(folder / "stored.jsonl", [[what, json.loads(text)] for what, text in samples])
    names = {name: interface.python_name(name) for name in interface.public_names()}
    _write(folder / "interface.jsonl", [*sorted(interface.outside().items()), *names.items()])


def _write(path, rows):
    path.write_text("".join(f"{json.dumps(row, separators=(',', ':'))}\n" for row in rows))
