"""Direct debits, refunds, bank statements and reminders."""
