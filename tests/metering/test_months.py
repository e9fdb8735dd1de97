"""The day table's partitions, and the migration that brought them."""

from datetime import date
from functools import partial
from importlib import import_module
from types import SimpleNamespace

from django.db import connection, transaction

from apps.metering.store.months import stored_months
from kestrel.core.sql import run
from tests.support.api import Api
from tests.support.contracts import ean_of
from tests.support.database import at_once, in_thread
from tests.support.metering import reading, stored, upload, upload_flat

migration = import_module("apps.metering.migrations.0007_days_by_month")


def test_racing_uploads_make_a_month_of_long_ago_once(api):
    sends = [partial(upload, Api(), "2003-02-28", 0.1, ean=ean_of(n)) for n in range(4)]

    assert [each["accepted"] for each in at_once(*sends)] == [1] * 4
    assert date(2003, 2, 1) in stored_months()


def test_an_open_import_that_made_a_month_holds_up_no_other_upload(api):
    with transaction.atomic():
        upload(api, "2004-01-05", 0.1)
        upload(api, "2004-02-05", 0.1)
        others = [reading(day, 0.2, ean=ean_of(7)) for day in ("2004-02-06", "2004-03-06")]
        answer = in_thread(lambda: Api().post("/readings", others, expect=200)).result(30)
        upload(api, "2004-03-05", 0.1)

    assert answer.json()["accepted"] == 2
    assert stored("2004-01-01", "2004-04-01").values.sum() == 300


class Killed(Exception):
    pass


def test_the_move_to_months_goes_on_after_a_kill_at_any_statement(api, monkeypatch):
    upload_flat(api, "2025-01-20", "2025-03-05", 0.1)
    monkeypatch.setattr(migration, "PAGES_AT_A_TIME", 2)
    move = partial(migration.partition, None, SimpleNamespace(connection=connection))

    def rows():
        with connection.cursor() as cursor:
            cursor.execute("SELECT stored::text FROM metering_day AS stored ORDER BY day")
            return cursor.fetchall()

    def killed_after(allowed):
        def count(execute, *statement):
            if next(allowed, None) is None:
                raise Killed
            return execute(*statement)

        with connection.execute_wrapper(count):
            try:
                move()
            except Killed:
                return True
        return False

    before = rows()
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TABLE released AS TABLE metering_day; DROP TABLE metering_day;"
            " ALTER TABLE released RENAME TO metering_day;"
            " ALTER TABLE metering_day ADD PRIMARY KEY (channel_id, day);"
            " GRANT SELECT ON metering_day TO pg_monitor"
        )
    kills = next(count for count in range(99) if not killed_after(iter(range(count))))

    assert kills > 6
    assert rows() == before
    assert stored_months() == [date(2025, month, 1) for month in (1, 2, 3)]
    assert run("SELECT has_table_privilege('pg_monitor', 'metering_day', 'SELECT')") == [(True,)]
