from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from apps.metering.p4 import operations, queries
from kestrel.core.commands import KestrelCommand


class Command(KestrelCommand):
    help = "Asks the P4 hub for what is due, and collects its results. Exits with 1 on trouble."

    def handle(self, *args: Any, **options: Any) -> None:
        if not queries.is_set_up():
            raise CommandError("Set KESTREL_P4_URL to fetch readings.")
        operations.plan_questions(now=timezone.now())
        operations.fetch(clock=timezone.now)
        self.stdout.write(f"{queries.open_questions().count():,} questions await an answer.")
        if trouble := [f"{each}: {each.detail}" for each in queries.present_trouble()]:
            raise CommandError("\n".join(trouble))
