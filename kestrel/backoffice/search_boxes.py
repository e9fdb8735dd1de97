"""The search box of each list about customers finds what the main one does."""

from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from apps.billing.models import Invoice
from apps.contracts.models import Connection, Contract, Customer
from kestrel.backoffice.search import Search
from kestrel.core.modeladmin import Extension, extends

# Each list's ways to the rows that a search finds.
LISTS: dict[str, dict[str, type[Model]]] = {
    "contracts.customer": {"pk": Customer},
    "contracts.connection": {"pk": Connection},
    "contracts.contract": {"pk": Contract},
    "contracts.move": {"customer": Customer},
    "billing.invoice": {"pk": Invoice, "contract": Contract},
    "billing.hold": {"contract": Contract},
    "collection.debtor": {"pk": Customer},
    "collection.hold": {"customer": Customer},
    "collection.order": {"customer": Customer},
    "collection.plan": {"customer": Customer},
    "collection.reminder": {"customer": Customer},
    "desk.arrears": {"pk": Customer},
    "desk.decision": {"customer": Customer},
    "desk.letter": {"customer_id": Customer},
    "desk.note": {"customer": Customer},
    "desk.protection": {"customer": Customer},
    "desk.step": {"customer": Customer},
    "mail.mail": {"customer_id": Customer},
    "metering.point": {"ean": Connection},
    "metering.unreadcontract": {"pk": Contract},
}


class SearchBox(Extension):
    def find(self, text: str) -> list[QuerySet[Any]]:
        search, rows = Search(text), self.page.model._base_manager
        return [
            rows.filter(**{f"{path}__in": keys})
            for path, model in LISTS[self.page.opts.label_lower].items()
            for keys in search.keys(model)
        ]


for label in LISTS:
    extends(apps.get_model(label))(SearchBox)
