from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("events", "0002_storage")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Lane", "events_lane"),
                migrations.RenameModel("Lane", "Partition"),
                migrations.AlterModelTable("Tally", "events_tally"),
                migrations.RenameModel("Tally", "Increment"),
            ]
        )
    ]
