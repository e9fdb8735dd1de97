"""The ledger's checks. Each is one statement, so it sees one moment while others go on booking."""

from collections.abc import Iterator

from django.db import connection

CHECKS = {
    "Ledger entry {} does not balance: its postings add up to {}.": """
        SELECT entry_id, sum(amount) FROM ledger_posting GROUP BY 1 HAVING sum(amount) <> 0
    """,
    "Customer {} has a balance of {}, but the receivables account says {}.": """
        SELECT customer_id, sum(open), sum(booked) FROM (
            SELECT customer_id, open, 0.00 AS booked FROM ledger_item
            UNION ALL
            SELECT customer_id, 0.00, amount
            FROM ledger_posting JOIN ledger_entry ON ledger_entry.id = entry_id
            WHERE role = 'receivables'
        ) AS sides GROUP BY 1 HAVING sum(open) <> sum(booked)
    """,
    "Ledger entry {} has {} open, but what was set against it leaves {}.": """
        SELECT id, sum(open), sum(remains) FROM (
            SELECT entry_id AS id, open, amount AS remains FROM ledger_item
            UNION ALL SELECT debt_id, 0, -amount FROM ledger_clearing
            UNION ALL SELECT credit_id, 0, amount FROM ledger_clearing
        ) AS sides GROUP BY 1 HAVING sum(open) <> sum(remains)
    """,
}


def audit() -> Iterator[str]:
    for fault, query in CHECKS.items():
        with connection.cursor() as cursor:
            cursor.execute(f"{query} ORDER BY 1")
            rows = cursor.fetchall()
        yield from (fault.format(*row) for row in rows)
