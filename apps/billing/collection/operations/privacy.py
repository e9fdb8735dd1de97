from apps.billing.collection.models import Hold


def erase_remarks(customer_id: str) -> None:
    """What staff wrote about a dispute is no bank record, so it need not be kept."""
    Hold.objects.filter(customer=customer_id).update(reason="")
