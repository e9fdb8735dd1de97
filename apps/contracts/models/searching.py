"""A row's words as staff search them. To change the expression, migrate its indexes too."""

from collections.abc import Sequence
from typing import Any

from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db.models import Func, TextField

CUSTOMER_WORDS = ("name", "email")
CONNECTION_WORDS = ("ean",)

# Staff hear a name on the phone, without its accents.
ACCENTED = "áàâäãåçćčéèêëğíìîïñńóòôöõøşśšúùûüźżž"
PLAIN = "aaaaaaccceeeegiiiinnoooooosssuuuuzzz"
FOLDING = str.maketrans(ACCENTED, PLAIN)


class Words(Func):
    """In lower case, with a space round each field, and the postcode without its own."""

    template = (
        f"translate(lower(' ' || %(expressions)s || ' '),"
        f" '{ACCENTED}{ACCENTED.upper()}', '{PLAIN * 2}')"
    )
    arg_joiner = " || ' ' || "
    output_field: Any = TextField()


def words_of(*fields: str, through: str = "") -> Words:
    """These fields, and the address."""
    postcode = Func(
        f"{through}postcode", template="replace(%(expressions)s, ' ', '')", output_field=TextField()
    )
    return Words(*(through + name for name in (*fields, "street", "number", "city")), postcode)


def word_index(fields: Sequence[str], *, name: str) -> GinIndex:
    return GinIndex(OpClass(words_of(*fields), name="gin_trgm_ops"), name=name, fastupdate=False)
