from django.apps import AppConfig


class LedgerConfig(AppConfig):
    name = "apps.billing.ledger"
    label = "ledger"
    verbose_name = "Ledger"
