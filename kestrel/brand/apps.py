from django.apps import AppConfig


class BrandConfig(AppConfig):
    name = "kestrel.brand"
    label = "brand"
    verbose_name = "Brand"
