from hashlib import blake2b

from kestrel.brand.models import Brand
from kestrel.core.sql import run

COLUMNS = [field.attname for field in Brand._meta.fields]
# Each mail and each PDF asks, and the ORM would take several times as long.
CURRENT = f"SELECT {', '.join(COLUMNS)} FROM brand_brand"


def current_brand() -> Brand | None:
    """None until staff have set one."""
    return next((Brand.from_db("default", COLUMNS, row) for row in run(CURRENT)), None)


def version_of(brand: Brand) -> str:
    """Differs once anything about it does."""
    values = [getattr(brand, column) for column in COLUMNS]
    return blake2b(repr(values).encode(), digest_size=6).hexdigest()
