from django.apps import AppConfig


class FinalInvoicesConfig(AppConfig):
    name = "apps.billing.leaving"
    label = "final_invoices"
