from django.apps import AppConfig


class FinalReadingsConfig(AppConfig):
    name = "apps.metering.leaving"
    label = "final_readings"
    verbose_name = "Final readings"
