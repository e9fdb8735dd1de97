"""Links the credit notes so far to their invoices and rebills, and reminders to their mails."""

from django.db import migrations

CANCELLATIONS = """
INSERT INTO ledger_cancellation (invoice_id, credit_note_id, rebill_id, awaits_rebill)
SELECT old_entry.id, note_entry.id, new_entry.id, old.kind <> 'instalment' AND new_entry.id IS NULL
FROM billing_invoice note
JOIN billing_invoice old ON old.id = note.credits_id
JOIN ledger_entry old_entry ON old_entry.reference = old.number AND old_entry.kind = 'invoice'
JOIN ledger_entry note_entry ON note_entry.reference = note.number AND note_entry.kind = 'credit_note'
LEFT JOIN LATERAL (
    SELECT number FROM billing_invoice
    WHERE contract_id = note.contract_id AND id > note.id AND old.kind <> 'instalment'
      AND kind NOT IN ('instalment', 'credit_note')
      AND starts_on < note.ends_on AND ends_on > note.starts_on
    ORDER BY id LIMIT 1
) AS rebill ON true
LEFT JOIN ledger_entry new_entry ON new_entry.reference = rebill.number AND new_entry.kind = 'invoice'
ON CONFLICT DO NOTHING
"""

MAILS = """
UPDATE collection_reminder reminder SET mail_key = 'reminder:' || first
FROM (
    SELECT customer_id, sent_on, min(id) AS first FROM collection_reminder GROUP BY 1, 2
) AS mail
WHERE (mail.customer_id, mail.sent_on) = (reminder.customer_id, reminder.sent_on)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("billing", "0001_initial"),
        ("collection", "0005_letters_and_failures"),
        ("ledger", "0004_cancellations_and_recoveries"),
    ]
    operations = [migrations.RunSQL([CANCELLATIONS, MAILS], migrations.RunSQL.noop)]
