"""What has to be right before Kestrel does any work: its overrides and its plugins."""

import sys
from contextlib import suppress

from django.core import checks
from django.db import OperationalError, connection

from kestrel.core.refusals import Refusal

# The tag of the system checks that stop a start. `kestrel check` runs them too.
AT_START = "start"


class CannotStart(Refusal):
    pass


def check_installation(*, with_data: bool = True) -> None:
    found = checks.run_checks(tags=[AT_START], databases=["default"] if with_data else None)
    if faults := [each.msg for each in found if each.is_serious()]:
        raise CannotStart("\n".join(["Kestrel cannot start:", *(f"- {x}" for x in faults)]))


def exit_unless_sound() -> None:
    """For gunicorn and Celery, whose processes also start while the database is away."""
    try:
        with suppress(OperationalError):
            check_installation()
            return
        check_installation(with_data=False)
    except CannotStart as refusal:
        sys.exit(str(refusal))
    finally:
        connection.close()
