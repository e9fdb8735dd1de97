from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contracts", "0004_voiding_and_moves"),
    ]

    operations = [
        migrations.AddField(
            model_name="customer",
            name="bic",
            field=models.CharField(blank=True, max_length=11, verbose_name="BIC"),
        ),
        migrations.AddField(
            model_name="mandate",
            name="amendments",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="mandate",
            name="original_creditor_id",
            field=models.CharField(blank=True, max_length=35),
        ),
        migrations.AddField(
            model_name="mandate",
            name="original_creditor_name",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="mandate",
            name="original_iban",
            field=models.CharField(blank=True, max_length=34, verbose_name="original IBAN"),
        ),
        migrations.AddField(
            model_name="mandate",
            name="original_reference",
            field=models.CharField(blank=True, max_length=35),
        ),
    ]
