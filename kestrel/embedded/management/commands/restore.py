from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser

from kestrel.core.commands import KestrelCommand
from kestrel.embedded import backups
from kestrel.events.operations import refuse_earlier_cursors


class Command(KestrelCommand):
    help = "Load a backup into a new data folder or an empty database."
    checks_first = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        backups.load(source=file)
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        refuse_earlier_cursors()
        self.stdout.write(f"Restored {file}.")
