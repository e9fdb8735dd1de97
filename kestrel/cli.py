"""The `kestrel` command, which is also `python manage.py`."""

import gc
import os
import signal
import sys
from importlib.metadata import version

from django.core.management import BaseCommand, ManagementUtility, get_commands
from django.db import OperationalError, ProgrammingError, connection
from psycopg.errors import UndefinedTable

from kestrel.core.refusals import Refusal
from kestrel.demo.environment import isolate
from kestrel.embedded import schema

# Any other command finds the private database migrated, even in a new folder.
LEAVE_THE_TABLES_ALONE = {
    *["serve", "demo", "backup", "restore", "migrate", "showmigrations", "sqlmigrate"],
    *["check", "makemigrations", "squashmigrations", "optimizemigration", "diffsettings"],
    *["makemessages", "compilemessages", "collectstatic", "findstatic", "sendtestemail"],
    *["overrides", "plugins"],
}


class CommandLine(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        """Kestrel's own commands, without the many that Django and its libraries bring."""
        if commands_only:
            return super().main_help_text(commands_only)
        own = [name for name, app in get_commands().items() if app.startswith(("kestrel", "apps"))]
        lines = [
            f"  {name:<16} {self.fetch_command(name).help.partition('. ')[0].rstrip('.')}"
            for name in sorted([*own, "createsuperuser", "migrate"])
        ]
        more = "`kestrel COMMAND --help` explains one; `kestrel help --commands` adds Django's."
        return "\n".join(["Usage: kestrel COMMAND", "", *lines, "", more])

    def fetch_command(self, subcommand: str) -> BaseCommand:
        command = super().fetch_command(subcommand)
        gc.freeze()  # what start-up has made stays for good, so no collection need visit it
        gc.enable()
        if self.argv[1:2] != [subcommand]:  # fetched for its help text
            return command
        if subcommand == "makemigrations":
            # Django then skips its look at the applied migrations, and so needs no server.
            connection.settings_dict["ENGINE"] = "django.db.backends.dummy"
        if subcommand not in LEAVE_THE_TABLES_ALONE and schema.is_private():
            # --help or a mistake ends the command here, before a server is started for it.
            command._called_from_command_line = True  # type: ignore[attr-defined]
            command.create_parser(self.prog_name, subcommand).parse_args(self.argv[2:])
            schema.migrate()
        return command


def main() -> None:
    gc.disable()  # until the command is loaded
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kestrel.settings")
    if sys.argv[1:] in (["--version"], ["version"]):
        print("Kestrel", version("kestrel"))
        return
    if sys.argv[1:2] == ["demo"]:
        isolate()
    # Both unwind the program, so that the last process out still stops the private server.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        CommandLine().execute()
    except KeyboardInterrupt:
        sys.exit(130)
    except Refusal as refusal:
        sys.exit(str(refusal))
    except OperationalError as error:
        sys.exit(f"The database failed: {str(error).splitlines()[0]}")
    except ProgrammingError as error:
        if not isinstance(error.__cause__, UndefinedTable):
            raise
        sys.exit(f"Run `kestrel migrate` first: {str(error).splitlines()[0]}.")
