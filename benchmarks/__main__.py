"""Runs the benchmarks one after another, each in its own process, on one PostgreSQL."""

import os
import platform
import subprocess
import sys

import psutil
import psycopg

from benchmarks.harness import arguments, postgresql

BENCHMARKS = [
    "meters",
    "bus",
    "parked",
    "rating",
    "bill_run",
    "bill_year",
    "sharing",
    "invoicing",
    "chellow",
    "portal",
    "meter_file",
    "readers",
    "going_live",
    "upgrade_log",
    "books",
    "upgrade_days",
]


def describe_machine(url: str) -> str:
    with psycopg.connect(url) as server:
        query = "SELECT name, setting FROM pg_settings WHERE name = ANY(%s) ORDER BY name"
        names = ["fsync", "full_page_writes", "server_version", "synchronous_commit"]
        found = ", ".join(" ".join(row) for row in server.execute(query, [names]))
    memory = psutil.virtual_memory().total / 2**30
    python = platform.python_version()
    return f"{os.cpu_count()} cores, {memory:.0f} GB, Python {python}. PostgreSQL: {found}."


def main() -> None:
    parser = arguments()
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark called {min(unknown)}")
    failed = []
    with postgresql() as url:
        print(describe_machine(url))
        for name in options.names or BENCHMARKS:
            print(f"\n{name}", flush=True)
            command = [sys.executable, "-m", f"benchmarks.{name}", f"--scale={options.scale}"]
            if subprocess.run(command, env={**os.environ, "DATABASE_URL": url}).returncode:
                failed.append(name)
    if failed:
        sys.exit(f"\nDid not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
