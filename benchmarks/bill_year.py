"""The twelfth monthly bill run of a settlement year, which rates all twelve, beside the first."""

from benchmarks import book
from benchmarks.bill_run import YEAR, bill
from benchmarks.harness import database, report, scale

CONTRACTS = 2000


def main() -> None:
    with database():
        book.keep_only("billing.booking")
        eans = book.sign_up(round(CONTRACTS * scale()), since=YEAR.start)
        first, *_, twelfth = [bill(eans, month) for month in YEAR.months()]
    report(f"The first month of {len(eans):,} contracts", first, "s")
    report("The twelfth", twelfth / first, "x the time", at_most=1.5)


if __name__ == "__main__":
    main()
