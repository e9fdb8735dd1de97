"""How far a long transaction is, for others to see before it commits.

It is the connection's name in `pg_stat_activity`, so it needs no table, and ends with the work.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from kestrel.core.sql import run

Progress = Callable[[str, int, int], None]


class UnderWay(NamedTuple):
    doing: str
    percent: int


def announce(doing: str, done: int, total: int) -> None:
    name = f"kestrel {100 * done // max(total, 1)}% {doing}"
    run("SELECT set_config('application_name', %(name)s, true)", name=name)


def under_way() -> list[UnderWay]:
    names = run(
        "SELECT application_name FROM pg_stat_activity WHERE datname = current_database()"
        " ORDER BY xact_start DESC"
    )
    found = (re.fullmatch(r"kestrel (\d+)% (.*)", name or "") for (name,) in names)
    return [UnderWay(each[2], int(each[1])) for each in found if each]
