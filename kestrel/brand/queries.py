from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b

from kestrel.brand.models import Brand
from kestrel.core.sql import run

COLUMNS = [field.attname for field in Brand._meta.fields]
# Each page asks, and the ORM would take several times as long.
CURRENT = f"SELECT {', '.join(COLUMNS)} FROM brand_brand"

_held: ContextVar[list[Brand | None]] = ContextVar("brand")


@contextmanager
def one_brand() -> Iterator[None]:
    """For a batch of mails or documents, which then has the brand that it began with."""
    token = _held.set([current_brand()])
    try:
        yield
    finally:
        _held.reset(token)


def current_brand() -> Brand | None:
    """None until staff have set one."""
    if held := _held.get(None):
        return held[0]
    return next((Brand.from_db("default", COLUMNS, row) for row in run(CURRENT)), None)


def version_of(brand: Brand) -> str:
    """Differs once anything about it does."""
    values = [getattr(brand, column) for column in COLUMNS]
    return blake2b(repr(values).encode(), digest_size=6).hexdigest()
