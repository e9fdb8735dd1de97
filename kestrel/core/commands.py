"""The base of Kestrel's management commands."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from kestrel.core.refusals import Refusal
from kestrel.core.starting import check_installation


class KestrelCommand(BaseCommand):
    """A refusal ends the command with one line and exit status 1."""

    requires_system_checks = ()
    # Whether a broken override or a missing plugin stops it, when it is run from a shell.
    checks_first = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.checks_first and self._called_from_command_line:  # type: ignore[attr-defined]
                check_installation()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal


def day(text: str) -> date:
    """The type of every date argument."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2027-01-31") from None


@contextmanager
def progress_bar(of: str = "") -> Iterator[Callable[[str, int, int], None]]:
    """On a terminal. Call it with what is being done, how much of that is, and the total."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(of), total=None)
        yield lambda doing, done, total: bar.update(
            task, description=escape(f"{doing} {of}"), completed=done, total=total
        )
