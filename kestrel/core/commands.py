"""The base of Kestrel's management commands."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError

from kestrel.core.refusals import Refusal


class KestrelCommand(BaseCommand):
    """A refusal ends the command with one line and exit status 1."""

    requires_system_checks = ()

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
