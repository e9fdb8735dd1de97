from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("billing", "0004_stored_pdfs")]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="amounts",
            field=models.JSONField(default=list),
            preserve_default=False,
        )
    ]
