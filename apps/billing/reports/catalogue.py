from apps.billing.reports import accruals, books, margin, portfolio, receivables
from apps.billing.reports.tables import Table
from kestrel.core.refusals import NotFound

BALANCES = ["opening", "debit", "credit", "closing"]
AGES = ["not_due", "up_to_30", "up_to_60", "up_to_90", "over_90", "credit", "total"]

TABLES = [
    Table(
        "trial-balance",
        "Trial balance",
        books.trial_balance,
        ["code", "account", *BALANCES],
        BALANCES,
    ),
    Table(
        "journal",
        "Journal",
        books.journal,
        ["date", "reference", "code", "account", "debit", "credit"],
        ["debit", "credit"],
    ),
    Table(
        "revenue",
        "Revenue",
        books.revenue,
        ["code", "account", "detail", "quantity", "amount"],
        ["amount"],
    ),
    Table("vat", "VAT", books.vat, ["rate", "base", "vat"], ["base", "vat"]),
    Table(
        "energy-tax", "Energy tax", books.energy_tax, ["detail", "quantity", "amount"], ["amount"]
    ),
    Table(
        "grid-fees",
        "Grid fees owed",
        accruals.grid_fees,
        ["operator", "commodity", "capacity", "per_day", "days", "amount"],
        ["amount"],
    ),
    Table(
        "unbilled",
        "Delivered, not yet billed",
        accruals.unbilled,
        ["contract", "customer", "days", "delivered", "instalments", "unbilled", "problem"],
        ["delivered", "instalments", "unbilled"],
    ),
    Table("aged-debt", "Aged debt", books.aged_debt, ["customer", "name", *AGES], AGES),
    Table(
        "receivables",
        "Receivables today",
        receivables.today,
        ["customer", "name", *receivables.AMOUNTS],
        receivables.AMOUNTS,
    ),
    Table("portfolio", "Portfolio", portfolio.per_product, portfolio.COLUMNS, [], portfolio.COUNTS),
    Table(
        "portfolio-by-month",
        "Portfolio by month",
        portfolio.per_month,
        ["month", *portfolio.COLUMNS],
        [],
        portfolio.FLOWS,
    ),
    Table("margin", "Margin", margin.per_product, margin.COLUMNS, margin.AMOUNTS),
    Table(
        "margin-by-month",
        "Margin by month",
        margin.per_month,
        ["month", *margin.COLUMNS],
        margin.AMOUNTS,
    ),
]


class NoSuchReport(NotFound):
    pass


def table(name: str) -> Table:
    for each in TABLES:
        if each.name == name:
            return each
    raise NoSuchReport(f"The reports are {', '.join(each.name for each in TABLES)}.")
