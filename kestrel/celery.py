"""The Celery app: `celery -A kestrel worker` and `celery -A kestrel beat`.

Its tasks are in kestrel/events/tasks.py. They carry no business data, so the broker may lose or
repeat any of them.
"""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kestrel.settings")

app = Celery("kestrel")
app.config_from_object("django.conf:settings", namespace="CELERY")
