from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from kestrel.backoffice.readiness.operations import check_readiness
from kestrel.core.commands import KestrelCommand
from kestrel.core.paging import in_pages


class Command(KestrelCommand):
    help = (
        "Lists what would make a bill wrong, late or undeliverable. Exits with 1 if there is any."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        found = check_readiness(clock=timezone.now).obstacles
        for obstacle in in_pages(found.all()):
            self.stdout.write(f"{obstacle.code:<22} {obstacle}")
        if count := found.count():
            raise CommandError(f"Not ready: {count:,} to mend. The admin has a link for each.")
        self.stdout.write("Ready: nothing stands in the way.")
