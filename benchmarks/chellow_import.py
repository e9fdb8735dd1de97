"""Run by Chellow's own Python: makes its tables and supplies, then times its importer on a file.

Its web application is never started, since that fetches industry data from the internet.
"""

import sys
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from chellow import models
from chellow.e.hh_importer import HhDataImportProcess
from sqlalchemy import create_engine, func, insert, select
from sqlalchemy.orm import Session, sessionmaker

SINCE = datetime(2025, 6, 1, 23, tzinfo=UTC)
numbers = count()


def add(session: Session, table_name: str, **given: object) -> int:
    """A row with whatever it must have, made up. The import reads none of that."""
    table = models.Base.metadata.tables[table_name]
    for column in table.columns:
        if column.name not in given and not column.nullable and not column.primary_key:
            if column.foreign_keys:
                given[column.name] = add(session, next(iter(column.foreign_keys)).column.table.name)
            else:
                made_up = {str: str(next(numbers)), bool: False, datetime: SINCE}
                given[column.name] = made_up[column.type.python_type]
    return session.execute(insert(table).values(given).returning(table.c.id)).scalar_one()


def set_up(session: Session, mpans: list[str]) -> int:
    """The id of the data collector's contract, under which every supply has one channel."""
    role = add(session, "market_role", code="C")
    party = add(session, "party", market_role_id=role)
    collector = add(session, "contract", party_id=party, properties="{}")
    grid = add(session, "source", code="grid")
    for mpan in mpans:
        supply = add(session, "supply", source_id=grid)
        era = add(session, "era", supply_id=supply, dc_contract_id=collector, imp_mpan_core=mpan)
        add(session, "site_era", era_id=era, site_id=add(session, "site"), is_physical=True)
        add(session, "channel", era_id=era, imp_related=True, channel_type="ACTIVE")
    session.commit()
    return collector


def main(url: str, file: Path) -> None:
    engine = create_engine(url, execution_options={"isolation_level": "SERIALIZABLE"})
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE EXTENSION btree_gist")
    models.Base.metadata.create_all(engine)
    models.session = sessionmaker(engine)
    rows = file.read_text().splitlines()[1:]
    with models.Session() as session:
        collector = set_up(session, sorted({row.split(",")[0] for row in rows}))
    with file.open("rb") as stream:
        importer = HhDataImportProcess(collector, 0, stream, file.name, file.stat().st_size)
        began = time.perf_counter()
        importer.run()
        seconds = time.perf_counter() - began
    if importer.error:
        sys.exit(importer.error)
    with models.Session() as session:
        print(seconds, session.scalar(select(func.sum(models.HhDatum.value))))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
