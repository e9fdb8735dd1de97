from django.apps import AppConfig


class DemoConfig(AppConfig):
    name = "kestrel.demo"
    label = "demo"
    verbose_name = "Demo"
