from typing import Any

from django.core.management.base import CommandError

from kestrel.backoffice.audit import CHECKS
from kestrel.core.commands import KestrelCommand


class Command(KestrelCommand):
    help = "Check the books. It changes nothing, and exits with 1 when anything is off."

    def handle(self, *args: Any, **options: Any) -> None:
        total = 0
        for name, check in CHECKS.items():
            faults = list(check())
            total += len(faults)
            self.stdout.write(f"{'FAILED' if faults else 'ok':6}  {name}")
            for fault in faults:
                self.stdout.write(f"        - {fault}")
        if total:
            raise CommandError(f"The audit found {total} {'fault' if total == 1 else 'faults'}.")
