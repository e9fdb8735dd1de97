from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccessConfig(AppConfig):
    name = "kestrel.access"
    label = "access"
    verbose_name = "Access"

    def ready(self) -> None:
        from kestrel.access.roles import update_roles

        post_migrate.connect(update_roles, sender=self)
