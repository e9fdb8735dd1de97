import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")  # before one of them imports another

pytest_plugins = [
    f"tests.support.{name}"
    for name in [
        "api",
        "bank",
        "billing",
        "brand",
        "brokers",
        "browser",
        "budgets",
        "bus",
        "clock",
        "contracts",
        "database",
        "disks",
        "hanging",
        "ledger",
        "metering",
        "mollie",
        "no_skips",
        "p4",
        "postgres",
        "processes",
        "reference",
        "samples",
        "smtp",
        "staff",
    ]
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
