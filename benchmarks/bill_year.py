"""The twelfth monthly bill run of a settlement year, which rates all twelve, beside the first."""

from benchmarks import book
from benchmarks.bill_run import YEAR, bill
from benchmarks.harness import database, report, scale

CONTRACTS = 2000


def seconds_by_month(contracts: int, months: int) -> list[float]:
    with database():
        book.keep_only("billing.booking")
        eans = book.sign_up(contracts, since=YEAR.start)
        return [bill(eans, month) for month in YEAR.months()[:months]]


def main() -> None:
    contracts = round(CONTRACTS * scale())
    seconds_by_month(100, 1)  # a cold process would make the first month look slow
    first, *_, twelfth = seconds_by_month(contracts, 12)
    report(f"The first month of {contracts:,} contracts", first, "s")
    report("The twelfth", twelfth / first, "x the time", at_most=1.5)


if __name__ == "__main__":
    main()
