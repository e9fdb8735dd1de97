from importlib import import_module

from django.apps import AppConfig


class PreviewsConfig(AppConfig):
    name = "kestrel.previews"
    label = "previews"
    verbose_name = "Previews"

    def ready(self) -> None:
        import_module("kestrel.previews.operations")  # A worker makes a sample's attachment.
