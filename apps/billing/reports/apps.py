from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "apps.billing.reports"
    label = "reports"
    verbose_name = "Reports"
