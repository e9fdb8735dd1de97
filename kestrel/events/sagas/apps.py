from django.apps import AppConfig


class SagasConfig(AppConfig):
    name = "kestrel.events.sagas"
    label = "sagas"
    verbose_name = "Sagas"
