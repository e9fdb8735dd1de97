from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contracts", "0012_references"),
        ("sagas", "0001_initial"),
        ("switching", "0002_reconciliations"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="marketrequest",
            name="open_requests",
        ),
        migrations.AddField(
            model_name="signup",
            name="is_vouched_for",
            field=models.BooleanField(
                default=False,
                help_text="By a program with a token, or by staff who have asked again.",
            ),
        ),
        migrations.AlterField(
            model_name="marketrequest",
            name="status",
            field=models.CharField(
                choices=[
                    ("open", "Open"),
                    ("held", "Held for staff"),
                    ("confirmed", "Confirmed"),
                    ("rejected", "Rejected"),
                    ("expired", "Not answered in time"),
                    ("withdrawn", "Withdrawn"),
                ],
                default="open",
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="marketrequest",
            index=models.Index(
                condition=models.Q(("status__in", ["open", "held"])),
                fields=["due_at"],
                name="awaited_requests",
            ),
        ),
    ]
