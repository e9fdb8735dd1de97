from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from kestrel.core.commands import KestrelCommand
from kestrel.embedded import backups


class Command(KestrelCommand):
    help = "Write the whole database to one file. Kestrel can keep running."
    checks_first = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", type=Path, nargs="?", default=Path(), help="or a folder, to get a dated name"
        )

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.is_dir():
            file /= f"kestrel-{timezone.now():%Y%m%dT%H%M%SZ}.dump"
        backups.dump(to=file)
        self.stdout.write(str(file))
