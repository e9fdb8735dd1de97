"""A login notes the address that it has proved to read, which existing ones did by their link."""

from django.db import migrations

NOTE_ADDRESSES = """
UPDATE auth_user SET email = customer.email FROM contracts_customer customer
WHERE customer.user_id = auth_user.id AND NOT is_staff AND password NOT LIKE '!%'
"""


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contracts", "0001_initial"),
        ("portal", "0002_storage"),
    ]

    operations = [migrations.RunSQL(NOTE_ADDRESSES, migrations.RunSQL.noop)]
