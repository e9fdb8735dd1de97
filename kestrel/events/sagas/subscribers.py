from collections.abc import Sequence

from django.utils import timezone

from kestrel.events.bus import Reply, subscriber
from kestrel.events.sagas import operations


# One at a time: a transaction that holds several sagas' locks could deadlock with another.
@subscriber("sagas.replies", to=[Reply], batch_size=1)
def hear_replies(replies: Sequence[Reply]) -> None:
    for reply in replies:
        operations.hear(reply, now=timezone.now())
