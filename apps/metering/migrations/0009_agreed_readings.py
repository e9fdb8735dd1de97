from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("metering", "0008_retention"),
    ]

    operations = [
        migrations.AlterField(
            model_name="registerreading",
            name="source",
            field=models.PositiveSmallIntegerField(
                choices=[
                    (1, "API"),
                    (2, "File"),
                    (3, "P1 telegram"),
                    (4, "Staff"),
                    (5, "Customer"),
                    (6, "Registers"),
                    (7, "Estimator"),
                    (8, "Agreed in the market"),
                ]
            ),
        ),
    ]
