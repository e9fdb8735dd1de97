"""PostgreSQL logs an update from its first changed byte to its last. So the columns that a streamed
reading changes move next to each other, in one rewrite that keeps the table's grants and settings.
"""

from django.db import migrations

PAIRS = [
    ("measured_export", "estimated_export"),
    ("measured_until", "beyond_import"),
    ("measured_import", "beyond_export"),
]

SWAP_CONTENTS = """
ALTER TABLE portal_daysummary
    ALTER measured_export TYPE bigint USING estimated_export,
    ALTER estimated_export TYPE bigint USING measured_export,
    ALTER measured_until TYPE bigint USING beyond_import,
    ALTER measured_until SET NOT NULL,
    ALTER beyond_import TYPE timestamptz USING measured_until,
    ALTER beyond_import DROP NOT NULL,
    ALTER measured_import TYPE bigint USING beyond_export,
    ALTER beyond_export TYPE bigint USING measured_import
"""
SWAP_NAMES = [
    f"ALTER TABLE portal_daysummary RENAME {old} TO {new}"
    for one, other in PAIRS
    for old, new in [(one, "spare"), (other, one), ("spare", other)]
]
SWAP = (SWAP_CONTENTS, *SWAP_NAMES, "ANALYZE portal_daysummary")


class Migration(migrations.Migration):
    dependencies = [("portal", "0005_joining")]

    operations = [migrations.RunSQL(SWAP, SWAP)]
