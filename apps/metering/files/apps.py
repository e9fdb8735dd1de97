from django.apps import AppConfig


class MeterFilesConfig(AppConfig):
    name = "apps.metering.files"
    label = "meter_files"
    verbose_name = "Meter files"
