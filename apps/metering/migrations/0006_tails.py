from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("metering", "0005_p4")]

    operations = [
        migrations.AddField("channel", "tail", models.BinaryField(db_default=b"")),
    ]
