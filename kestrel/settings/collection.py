"""Direct debits and reminders."""
