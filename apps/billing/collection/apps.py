from django.apps import AppConfig


class CollectionConfig(AppConfig):
    name = "apps.billing.collection"
    label = "collection"
    verbose_name = "Collection"
