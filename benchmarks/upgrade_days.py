"""The upgrade's move of a million day rows, from one table to one for each month, and its rewrite
of as many summaries.
"""

import sys
from importlib import import_module

from django.db import connection

from benchmarks.harness import database, own_peak_mb, report, scale, seconds_of

ROWS, DAYS = 1_000_000, 100
MIGRATION = "apps.metering.migrations.0007_days_by_month"

# In the order in which a fleet sends them: day by day. Each is a whole day of one upload.
AS_RELEASED = """
    CREATE TABLE released (LIKE metering_day);
    DROP TABLE metering_day;
    ALTER TABLE released RENAME TO metering_day;
    ALTER TABLE metering_day ADD PRIMARY KEY (channel_id, day);
    INSERT INTO metering_day (channel_id, day, first_version, peak, amounts, marks, stamps)
    SELECT number %% %(channels)s, DATE '2025-01-01' + number / %(channels)s, 1, 100,
        decode(repeat(md5(number::text), 24), 'hex'), decode(repeat('f4', 96), 'hex'),
        int8send(number)
    FROM generate_series(0, %(rows)s - 1) AS number
"""
CHECKSUM = "SELECT count(*), sum(hash_record(stored)) FROM metering_day AS stored"

REORDERING = "apps.portal.migrations.0006_column_order"
SUMMARIES = """
    INSERT INTO portal_daysummary (
        ean, day, measured_until, measured_import, measured_export, estimated_import,
        estimated_export, beyond_import, beyond_export, measured_intervals, estimated_intervals,
        beyond_intervals
    )
    SELECT 871687400000000000 + channel_id, day, day + 1, peak, 0, 0, 0, 0, 0, 96, 0, 0
    FROM metering_day
"""


def main() -> None:
    rows = round(ROWS * scale())
    move = import_module(MIGRATION).partition
    with database(), connection.cursor() as cursor:
        cursor.execute(AS_RELEASED, {"rows": rows, "channels": max(rows // DAYS, 1)})
        cursor.execute(CHECKSUM)
        before = cursor.fetchone()
        seconds = seconds_of(lambda: move(None, connection.schema_editor()))
        cursor.execute(CHECKSUM)
        if cursor.fetchone() != before:
            sys.exit("The days differ after the move.")
        cursor.execute(SUMMARIES)
        rewriting = seconds_of(lambda: cursor.execute(";".join(import_module(REORDERING).SWAP)))
    report(f"Upgrading {rows:,} day rows", seconds / rows * 1e6, "s/million")
    report(f"Upgrading {rows:,} summaries", rewriting / rows * 1e6, "s/million")
    report("Peak memory", own_peak_mb(), "MB")


if __name__ == "__main__":
    main()
