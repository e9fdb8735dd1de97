"""Lists the accounts of the statements imported so far, and the entries behind their lines."""

from django.db import migrations

FILL = """
INSERT INTO collection_bankaccount (number, name)
SELECT DISTINCT account, '' FROM collection_bankstatement;

UPDATE collection_bankline SET is_rest = true
WHERE position > 0 AND text LIKE 'The rest of an entry of %, which its details do not explain';

INSERT INTO collection_bankentry (key, account, booked_on, amount, entry_reference,
                                  notification_id, from_notification, has_details)
SELECT entry_key, min(account), min(booked_on), sum(amount), '', '', false,
       count(*) > 1 OR bool_or(name || iban || end_to_end_id <> '')
FROM collection_bankline JOIN collection_bankstatement statement ON statement.id = statement_id
GROUP BY entry_key;

INSERT INTO collection_bankstatement_entries (bankstatement_id, bankentry_id)
SELECT DISTINCT statement_id, entry_key FROM collection_bankline;
"""


class Migration(migrations.Migration):
    dependencies = [("collection", "0002_entries_and_accounts")]
    operations = [migrations.RunSQL(FILL, migrations.RunSQL.noop)]
