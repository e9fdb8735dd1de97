"""The bus: a transactional outbox, delivered in order per subject. It knows no energy."""
