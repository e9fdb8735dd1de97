from importlib import import_module

from django.apps import AppConfig


class MeterFilesConfig(AppConfig):
    name = "apps.metering.files"
    label = "meter_files"
    verbose_name = "Meter files"

    def ready(self) -> None:
        import_module("apps.metering.files.meter_layouts")
