from datetime import date
from importlib import import_module

from django.db import connection, transaction
from django.utils import timezone

from apps.portal.models import DaySummary
from apps.portal.sums import COLUMNS

SWAP = import_module("apps.portal.migrations.0006_column_order").SWAP


def order():
    with connection.cursor() as cursor:
        described = connection.introspection.get_table_description(cursor, "portal_daysummary")
    return [(each.name, each.null_ok) for each in described]


def test_reordering_the_columns_keeps_each_value_under_its_name(db):
    figures = {name: number for number, name in enumerate(COLUMNS, 1)}
    for day, until in [(1, timezone.now()), (2, None)]:
        DaySummary.objects.create(ean="1", day=date(2026, 1, day), measured_until=until, **figures)
    rows = DaySummary.objects.order_by("day").values()
    before, columns = list(rows.all()), order()

    with transaction.atomic(), connection.cursor() as cursor:
        for statement in SWAP:
            cursor.execute(statement)

        assert list(rows.all()) == before
        assert order() != columns
        assert sorted(order()) == sorted(columns)
        transaction.set_rollback(True)
