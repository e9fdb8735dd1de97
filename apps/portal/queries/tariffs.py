"""These are billing's; they stay importable from here."""

from apps.billing.queries.tariffs import QuarterPrice, Tariff, UnitPrice

__all__ = ["QuarterPrice", "Tariff", "UnitPrice"]
