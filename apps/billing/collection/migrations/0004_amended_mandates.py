from django.db import migrations, models

# What earlier debits told the bank, so that a later change is reported as an amendment.
FILL = """
UPDATE collection_batch SET
    creditor_name = coalesce(substring(head FROM '<Nm>([^<]*)<'), ''),
    creditor_id = coalesce(substring(head FROM '<Id>([A-Z][^<]*)<'), '')
FROM (
    SELECT id, encode(substring(file FOR 1500), 'escape') AS head FROM collection_batch
    WHERE kind = 'collection'
) AS files WHERE files.id = collection_batch.id;

UPDATE collection_order SET mandate_reference = reference
FROM contracts_mandate WHERE contracts_mandate.id = mandate_id;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("collection", "0003_entries_so_far"),
        ("contracts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="creditor_id",
            field=models.CharField(blank=True, max_length=35),
        ),
        migrations.AddField(
            model_name="batch",
            name="creditor_name",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="order",
            name="mandate_reference",
            field=models.CharField(blank=True, max_length=35),
        ),
        migrations.RunSQL(FILL, migrations.RunSQL.noop),
    ]
