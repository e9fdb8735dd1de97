from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class MeterFilesConfig(AppConfig):
    name = "apps.metering.files"
    label = "meter_files"
    verbose_name = "Meter files"

    def ready(self) -> None:
        autodiscover_modules("meter_layouts")
