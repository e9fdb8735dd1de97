"""Settings with a bug in them: deliveries are deleted outside the handler's transaction."""

from celery import signals
from django.db import connections

from kestrel.settings import *  # noqa: F403


@signals.worker_init.connect
def plant(**_):
    from kestrel.events.delivery.attempts import Attempt

    run_handler = Attempt.run

    def delete_first(attempt):
        elsewhere = connections.create_connection("default")
        with elsewhere.cursor() as cursor:
            cursor.execute(
                "DELETE FROM events_delivery WHERE lane_id = %s AND event_id = ANY (%s)",
                [attempt.claim.partition_id, [each.number for each in attempt.batch.envelopes]],
            )
        elsewhere.close()
        run_handler(attempt)

    Attempt.run = delete_first
