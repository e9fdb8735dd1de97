import os
import sys
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.utils import timezone
from rich.console import Console
from rich.progress import Progress

from kestrel.demo import history, logins, meters
from kestrel.embedded import schema
from kestrel.embedded.management.commands import serve


class Command(serve.Command):
    help = "Serve twenty made-up households, in a data folder of their own."

    def handle(self, *args: Any, **options: Any) -> None:
        if not schema.is_private() or "KESTREL_DEMO_HOME" not in os.environ:
            raise CommandError("Start it as `kestrel demo`, which keeps it away from real data.")
        super().handle(*args, **options)

    def prepare(self, running: ExitStack) -> None:
        print("Bringing the demo up to today ...", file=sys.stderr)
        with Progress(console=Console(stderr=True)) as progress:
            history.catch_up(progress=progress, now=timezone.now())
        running.enter_context(meters.keep_sending())

    def announce(self, address: str) -> None:
        customers = [f"          {home.email:<25}{home.story}" for home in logins.FEATURED]
        lines = [
            f"\nThe demo is running at {address} (Ctrl-C stops it)",
            f"Every login has the password {logins.PASSWORD}\n",
            f"  Portal  {address}/",
            *customers,
            f"  Join    {address}/join/",
            "          A practice market answers: house number 13 is rejected, and 99 is lost",
            f"  Admin   {address}/admin/",
            f"          {logins.STAFF}",
            f"  API     {address}/api/v1/docs",
            f"          Authorization: Bearer {logins.token(now=timezone.now())}",
            f"  Data    KESTREL_HOME={settings.KESTREL_HOME}",
        ]
        self.stdout.write("\n".join(lines))
