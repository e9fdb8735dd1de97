import os
import shlex
import sys
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandParser
from django.db import connection

from kestrel.core.commands import KestrelCommand
from kestrel.core.starting import check_installation
from kestrel.embedded import schema, web, worker


class Command(KestrelCommand):
    help = "Run the database, the web server, the worker and the schedule, until Ctrl-C."
    checks_first = False  # It does once the tables exist.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="on 127.0.0.1; 8000 by default")
        parser.add_argument(
            "--no-worker", action="store_true", help="take uploads, but leave events waiting"
        )

    def handle(self, *args: Any, port: int, no_worker: bool, **options: Any) -> None:
        with web.claim(port) as claimed, ExitStack() as running:
            address = f"http://{web.HOST}:{claimed.getsockname()[1]}"
            if not os.environ.get("KESTREL_URL"):
                settings.KESTREL_URL = address
            str(settings.SECRET_KEY)  # made now, so that an unusable folder is reported now
            schema.migrate()
            check_installation()
            self.prepare(running)
            answer_requests = web.listen(claimed)
            if not no_worker:
                running.enter_context(worker.working())
            self.announce(address)
            self.stdout.flush()
            connection.close()
            all_ended = answer_requests()
        if not all_ended:
            self.stderr.write("Not waiting for a long request; send it again after the next start.")
            worker.exit_at_once()

    def prepare(self, running: ExitStack) -> None:
        """For `kestrel demo`: called once the tables exist, before any request is taken."""

    def announce(self, address: str) -> None:
        database = settings.KESTREL_HOME if schema.is_private() else "DATABASE_URL"
        self.stdout.write(
            f"Kestrel is running at {address} (Ctrl-C stops it)\n"
            f"  Admin  {address}/admin/\n"
            f"  API    {address}/api/v1/docs\n"
            f"  Data   {database}"
        )
        if not User.objects.filter(is_staff=True).exists():
            kestrel = shlex.join(sys.orig_argv[:2] if sys.argv[0].endswith(".py") else sys.argv[:1])
            self.stdout.write(
                "There is no staff login yet. In another terminal, make one, and an API token:\n"
                f"  {kestrel} createsuperuser\n"
                f"  {kestrel} token create NAME"
            )
