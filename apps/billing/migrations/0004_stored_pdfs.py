import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

# A row without content marks an invoice that is to be drawn in the first layout.
EARLIER_INVOICES = """
ALTER TABLE billing_storedpdf ALTER content SET STORAGE MAIN;
INSERT INTO billing_storedpdf (invoice_id) SELECT id FROM billing_invoice;
SET CONSTRAINTS ALL IMMEDIATE;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("billing", "0003_storage"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredPdf",
            fields=[
                (
                    "invoice",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="billing.invoice",
                    ),
                ),
                ("base", models.BigIntegerField(null=True)),
                ("content", models.BinaryField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("base", None), ("content__isnull", False)),
                        fields=["invoice"],
                        name="pdfs_that_are_a_base",
                    ),
                    models.Index(
                        condition=models.Q(("content", None)),
                        fields=["invoice"],
                        name="pdfs_to_draw",
                    ),
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="storedpdf",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."content" IS NOT NULL)',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="098b670293f7f334bfa1f9fa933da26d33c2d0c9",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_frozen_7664a",
                    table="billing_storedpdf",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.RunSQL(EARLIER_INVOICES, migrations.RunSQL.noop),
    ]
