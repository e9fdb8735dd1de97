from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from kestrel.access.models import IdempotencyKey, Submission, Tally
from kestrel.events.bus import periodic


@periodic(every=timedelta(hours=1))
def forget_old_keys_and_sessions() -> None:
    oldest = timezone.now() - timedelta(days=settings.KESTREL_KEEP_KEYS_DAYS)
    IdempotencyKey.objects.filter(created_at__lt=oldest).delete()
    Submission.objects.filter(created_at__lt=oldest).delete()
    Tally.objects.filter(since__lt=timezone.now() - timedelta(hours=1)).delete()
    SessionStore.clear_expired()
