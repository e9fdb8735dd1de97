"""`kestrel audit`, as the last word of a test."""

from django.core.management import call_command

from tests.support.bus import drain


def assert_clean_audit():
    """The command prints each fault, and then raises."""
    drain()
    call_command("audit")
