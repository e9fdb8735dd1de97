"""The data folder and the database. See docs/reference/running.md."""

from typing import Any, cast

from django.utils.functional import SimpleLazyObject

from kestrel.embedded.home import chosen_home, secret_key

from .environment import env

KESTREL_HOME = chosen_home()

# Signs logins and links. Machines that serve one installation need the same one. By default
# it is generated, and kept in the data folder.
SECRET_KEY = env.str("KESTREL_SECRET_KEY", default="") or cast(
    str, SimpleLazyObject(lambda: secret_key(KESTREL_HOME))
)

# The major version of PostgreSQL for a new private database; by default the machine's newest.
KESTREL_POSTGRES_VERSION: int | None = env.int("KESTREL_POSTGRES_VERSION", default=None)

# A PostgreSQL of your own, 15 or later, in place of the private one:
# `postgres://kestrel:secret@db/kestrel`. Only `kestrel serve` and `kestrel migrate` migrate it.
_url = env.str("DATABASE_URL", default="")
_database: dict[str, Any] = env.db_url_config(_url) if _url else {"PRIVATE_IN": KESTREL_HOME}

DATABASES = {
    "default": {
        **_database,
        "ENGINE": "kestrel.embedded.backend",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": 10, **_database.get("OPTIONS", {})},
    }
}
