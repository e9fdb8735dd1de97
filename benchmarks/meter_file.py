"""Time and peak memory of `kestrel import`, for a CSV file and for a tenth and a half of it.

Each import gets a private database of its own. The time includes delivering its events.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stdnum import ean as gs1

QUARTERS = 10_000  # of each meter
START = datetime(2025, 1, 1, tzinfo=UTC)

# The command, and then its own peak in kB: the database is another process.
MEASURED = """
import resource, sys
from kestrel.cli import main
main()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak // 1024 if sys.platform == "darwin" else peak)
"""


def write_file(path: Path, rows: int) -> None:
    """In order of time, so that every meter's rows lie all through the file."""
    digits = [f"8716874{number:010}" for number in range(max(rows // QUARTERS, 1))]
    eans = [each + gs1.calc_check_digit(each) for each in digits]
    chance = random.Random(1)
    with path.open("w") as file:
        file.write("ean,interval_start,kwh\n")
        for row in range(rows):
            start = START + timedelta(minutes=15) * (row // len(eans))
            file.write(f"{eans[row % len(eans)]},{start.isoformat()},{chance.random():.3f}\n")


def measure(rows: int) -> tuple[float, int]:
    """Seconds, less the start-up that a one-row file takes too, and megabytes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # under root, PostgreSQL runs as another account
        env = os.environ | {"KESTREL_HOME": str(folder / "home"), "DATABASE_URL": ""}

        def run(count: int, *options: str) -> tuple[float, str]:
            write_file(folder / "meters.csv", count)
            command = [sys.executable, "-c", MEASURED, "import", folder / "meters.csv", *options]
            began = time.perf_counter()
            said = subprocess.check_output(command, env=env, text=True)
            return time.perf_counter() - began, said

        run(1, "--dry-run")  # creates the database
        start_up, _ = run(1, "--dry-run")
        seconds, said = run(rows)
    if f" {rows:,} accepted" not in said:
        sys.exit(f"Not every row was stored:\n{said}")
    return seconds - start_up, int(said.split()[-1]) // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    most = parser.parse_args().rows
    print(f"{'rows':>12} {'seconds':>9} {'rows/s':>9} {'peak MB':>9}")
    for rows in (most // 10, most // 2, most):
        seconds, megabytes = measure(rows)
        print(f"{rows:>12,} {seconds:>9.1f} {rows / seconds:>9,.0f} {megabytes:>9}", flush=True)


if __name__ == "__main__":
    main()
