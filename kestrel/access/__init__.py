"""Who may do what: tokens, idempotency keys, roles and the staff log."""
