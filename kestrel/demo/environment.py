"""Keeps the demo away from a real installation on the same machine."""

import os

from kestrel.embedded.home import chosen_home

OUTSIDE = [
    "DATABASE_URL",
    "CELERY_BROKER_URL",
    "KESTREL_URL",
    "KESTREL_SECRET_KEY",
    "KESTREL_SMTP_URL",
    "KESTREL_ENTSOE_TOKEN",
    "KESTREL_P4_URL",
    "KESTREL_RELAY_URL",
    "KESTREL_KAFKA_URL",
    "KESTREL_MOLLIE_KEY",
    "KESTREL_MOLLIE_ACCESS_TOKEN",
]


def isolate() -> None:
    """Call it before the settings are read."""
    folder = os.environ.setdefault("KESTREL_DEMO_HOME", str(chosen_home() / "demo"))
    os.environ["KESTREL_HOME"] = folder
    os.environ["KESTREL_PAYMENT_PROVIDER"] = "practice"
    os.environ["KESTREL_MARKET_GATEWAY"] = "demo"
    os.environ["KESTREL_IS_DEMO"] = "true"
    for name in OUTSIDE:
        os.environ.pop(name, None)
