"""Whether this process can do its work: it needs its database, and room on its disks."""

import errno
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from psycopg import errors

from kestrel.core.limits import MB
from kestrel.core.refusals import DiskFull, Unavailable
from kestrel.core.sql import outage_state

LOW_SHARE = 0.1
FULL_BYTES = 16 * MB  # the write-ahead log grows by this much at a time

# A database on another machine shows its full disk only by failing.
_failed_for_room_at: list[float] = []


@dataclass(frozen=True)
class Disk:
    holds: str
    free: int
    size: int

    @property
    def free_share(self) -> float:
        return self.free / self.size

    def __str__(self) -> str:
        state = "full" if self.free < FULL_BYTES else "nearly full"
        return f"The disk of {self.holds} is {state}: {self.free // MB:,} MB is free."


def disks() -> list[Disk]:
    folders = {"temporary files": Path(tempfile.gettempdir())}
    if home := settings.DATABASES["default"].get("PRIVATE_IN"):
        data = Path(str(home)) / "postgres" / "data"
        folders |= {"the database": data, "the write-ahead log": data / "pg_wal"}
    # Of folders that share a disk, the more important names it.
    order = sorted(folders, key=lambda holds: holds == "the database")
    devices = {folders[holds].stat().st_dev: holds for holds in order if folders[holds].exists()}
    usages = {holds: shutil.disk_usage(folders[holds]) for holds in devices.values()}
    return [Disk(holds, each.free, each.total) for holds, each in usages.items() if each.total]


def is_disk_full() -> bool:
    return _has_just_failed() or _sees_a_full_disk()


def disk_warnings() -> list[str]:
    low = [str(disk) for disk in disks() if disk.free < max(disk.size * LOW_SHARE, FULL_BYTES)]
    return low or (["A write has just failed on a full disk."] if _has_just_failed() else [])


def outage_behind(error: BaseException) -> Unavailable | None:
    """What to tell the caller, if the error is a lack of room or of the database."""
    cause: BaseException | None = error
    while cause:
        is_no_room = isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT)
        if is_no_room or isinstance(cause, errors.DiskFull | DiskFull):
            _failed_for_room_at[:] = [time.time()]
            return DiskFull()
        cause = cause.__cause__ or cause.__context__
    if outage_state(error):
        return DiskFull() if _sees_a_full_disk() else Unavailable()
    return None


def _sees_a_full_disk() -> bool:
    return any(disk.free < FULL_BYTES for disk in disks())


def _has_just_failed() -> bool:
    return any(0 <= time.time() - at < DiskFull.retry_after_seconds for at in _failed_for_room_at)


def healthz(request: HttpRequest) -> HttpResponse:
    """A verdict on the first line, and warnings below it."""
    is_away = not _sees_a_full_disk() and not _has_database()
    verdict = "no database" if is_away else "disk full" if is_disk_full() else "ok"
    text = "".join(f"{line}\n" for line in [verdict, *disk_warnings()])
    if verdict == "ok":
        return HttpResponse(text, "text/plain")
    return HttpResponse(
        text, "text/plain", 503, headers={"Retry-After": Unavailable.retry_after_seconds}
    )


def _has_database() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except (OperationalError, InterfaceError):
        return False
    return True
