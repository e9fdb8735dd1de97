from typing import Any

from django.http import HttpRequest

from apps.billing.collection.models import Batch, Collection, RefundBatch
from apps.billing.collection.queries.payments import lacking_a_bic
from kestrel.core.modeladmin import Extension, extends, panel


@extends(Collection)
@extends(RefundBatch)
class MissingBics(Extension):
    @panel("admin/collection/missing_bics.html")
    def missing_bics(self, request: HttpRequest, batch: Batch) -> dict[str, Any] | None:
        orders = lacking_a_bic(batch) if batch.status == Batch.Status.READY else []
        return {"orders": orders} if orders else None
