"""The Dutch energy taxes, from suppliers' tariff sheets; docs/billing.md has the caveats."""

from typing import Any

from django.db import migrations

ELECTRICITY_UP_TO = (10_000, 50_000, 10_000_000)
GAS_UP_TO = 170_000

# Per year: the reduction, the rates of the electricity bands, and the rate of gas.
YEARS = {
    2023: ("493.27", ("0.12599", "0.10046", "0.03942"), "0.48980"),
    2024: ("521.81", ("0.10880", "0.09037", "0.03943"), "0.58301"),
    2025: ("524.95", ("0.10154", "0.06937", "0.03868"), "0.57816"),
    2026: ("519.80", ("0.09161", "0.06671", "0.03735"), "0.60066"),
    2027: ("519.58", ("0.08802", "0.06671", "0.03735"), "0.61628"),
}


def add_rows(apps: Any, schema_editor: Any) -> None:
    for year, (reduction, electricity, gas) in YEARS.items():
        apps.get_model("billing", "TaxRow").objects.create(
            starts_on=f"{year}-01-01",
            vat="0.21",
            netting=year < 2027,
            feed_in_minimum=None if year < 2027 else "0.5",
            provisional=year == 2027,
            reduction_per_year=reduction,
            electricity=[
                {"up_to": up_to, "rate": rate}
                for up_to, rate in zip(ELECTRICITY_UP_TO, electricity, strict=True)
            ],
            gas=[{"up_to": GAS_UP_TO, "rate": gas}],
        )
    apps.get_model("billing", "Schedule").objects.create()


class Migration(migrations.Migration):
    dependencies = [("billing", "0001_initial")]

    operations = [migrations.RunPython(add_rows, migrations.RunPython.noop)]
