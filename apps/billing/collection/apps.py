from django.apps import AppConfig
from django.core import checks


class CollectionConfig(AppConfig):
    name = "apps.billing.collection"
    label = "collection"
    verbose_name = "Collection"

    def ready(self) -> None:
        from apps.billing.collection.providers import check_choice
        from apps.billing.collection.queries.payments import under_way
        from apps.contracts.queries import payments_asked_for

        payments_asked_for.connect(under_way)
        checks.register(check_choice)
