from apps.desk.models import Decision, Note, Protection, Step


def erase_records(customer_id: str) -> None:
    """None of it is a bank record or an invoice. Envelopes go with their mail."""
    for model in (Note, Step, Protection, Decision):
        model.objects.filter(customer=customer_id).delete()
