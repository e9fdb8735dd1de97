"""Webhooks and relays. Each is an outside subscriber, with the same order and retries."""
