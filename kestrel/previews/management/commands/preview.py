from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.utils import translation

from kestrel.brand.queries import current_brand
from kestrel.core.commands import KestrelCommand
from kestrel.core.refusals import Refusal
from kestrel.core.starting import check_installation
from kestrel.previews import queries


class Command(KestrelCommand):
    help = "List the mails and documents, or show one with made-up values."
    checks_first = False  # The placeholders are what a broken override is mended with.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", help="a mail is printed, and a PDF is saved here")
        parser.add_argument("--language", choices=[*dict(settings.LANGUAGES)], default="nl")
        parser.add_argument("--placeholders", action="store_true", help="list these instead")

    def handle(self, *args: Any, name: str | None, language: str, **options: Any) -> None:
        with translation.override(language):
            if name is None:
                self._table({each.name: each.about for each in queries.samples().values()})
            elif options["placeholders"]:
                self._table(queries.placeholders(queries.sample(name)))
            else:
                self._show(name)

    def _show(self, name: str) -> None:
        sample = queries.sample(name)
        check_installation(with_data=False)
        if isinstance(made := sample.make(current_brand()), bytes):
            try:
                Path(name).write_bytes(made)
            except OSError as error:
                raise Refusal(f"{name} cannot be written here: {error.strerror}.") from None
            self.stdout.write(f"Saved {name}.")
        else:
            self.stdout.write(f"{made.subject}\n\n{made.text}")

    def _table(self, rows: dict[str, str]) -> None:
        width = max(map(len, rows))
        self.stdout.write("\n".join(f"{name:<{width}}  {text}" for name, text in rows.items()))
