"""Time and peak memory of `kestrel import`, for a CSV file and for a tenth and a half of it.

Each import gets a database of its own. The time includes delivering its events.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings

from benchmarks.fleet import Group
from benchmarks.harness import database, report, scale

ROWS = 1_000_000
QUARTERS = 10_000  # of each meter
START = datetime(2025, 1, 1, tzinfo=UTC)

# The command, and then its own peak in kB: the database is another process.
MEASURED = """
import resource
from kestrel.cli import main
main()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def write_file(path: Path, rows: int) -> None:
    """In order of time, so that every meter's rows lie all through the file."""
    eans = Group(range(max(rows // QUARTERS, 1))).eans
    chance = random.Random(1)
    with path.open("w") as file:
        file.write("ean,interval_start,kwh\n")
        for row in range(rows):
            start = START + timedelta(minutes=15) * (row // len(eans))
            file.write(f"{eans[row % len(eans)]},{start.isoformat()},{chance.random():.3f}\n")


def measure(rows: int) -> tuple[float, int]:
    """Seconds and megabytes, start-up included."""
    with database() as url, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "meters.csv"
        write_file(path, rows)
        command = [sys.executable, "-c", MEASURED, "import", path]
        began = time.perf_counter()
        said = subprocess.check_output(command, env=os.environ | {"DATABASE_URL": url}, text=True)
        seconds = time.perf_counter() - began
    if f" {rows:,} accepted" not in said:
        sys.exit(f"Not every row was stored:\n{said}")
    return seconds, int(said.split()[-1]) // 1024


def main() -> None:
    most = min(round(ROWS * scale()), settings.KESTREL_MAX_FILE_ROWS)
    for rows in (most // 10, most // 2, most):
        seconds, megabytes = measure(rows)
        report(f"A CSV file of {rows:,} rows", rows / seconds, "rows/s")
        report("  peak memory", megabytes, "MB", at_most=500)


if __name__ == "__main__":
    main()
