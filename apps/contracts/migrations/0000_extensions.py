from django.contrib.postgres.operations import BtreeGistExtension
from django.db import migrations


class Migration(migrations.Migration):
    """Lets an exclusion constraint compare an EAN for equality beside a range of days."""

    operations = [BtreeGistExtension()]
