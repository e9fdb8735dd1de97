"""Keeping the database's tables and defaults up to date."""

import sys
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from kestrel.embedded.home import turn_in

SESSION_DEFAULTS = {
    "jit": "off",  # compiling costs more than Kestrel's short statements take
    "idle_in_transaction_session_timeout": "2min",  # an open transaction holds up vacuum
    "timezone": "UTC",
}


def is_private() -> bool:
    return bool(connection.settings_dict.get("PRIVATE_IN"))


def migrate() -> None:
    """Quick when there is nothing to do. Processes that share a data folder take turns."""
    if _is_behind():
        with turn_in(settings.KESTREL_HOME / "migrating") if is_private() else nullcontext():
            if _is_behind():
                print("Preparing the database ...", file=sys.stderr)
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def store_session_defaults(**signal: Any) -> None:
    """Kept with the role, since PgBouncer passes on neither start-up options nor a SET."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT quote_ident(current_database())")
        [database] = cursor.fetchone()
        for name, value in SESSION_DEFAULTS.items():
            cursor.execute(f"ALTER ROLE SESSION_USER IN DATABASE {database} SET {name} = '{value}'")
