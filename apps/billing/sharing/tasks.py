from datetime import timedelta

from django.utils import timezone

from apps.billing.sharing import operations
from kestrel.events.bus import periodic


@periodic(every=timedelta(minutes=5))
def tend_pools() -> None:
    operations.divide_large_groups(today=timezone.localdate())
    operations.forget_replaced_pools(now=timezone.now())
