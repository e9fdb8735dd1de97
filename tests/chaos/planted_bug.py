"""Settings with a bug in them: deliveries are deleted outside the handler's transaction."""

from threading import Thread

from celery import signals
from django.db import connections

from kestrel.settings import *  # noqa: F403


@signals.worker_init.connect
def plant(**_):
    from kestrel.events.delivery import bundles
    from kestrel.events.delivery.attempts import Attempt

    run_handler = Attempt.run

    def delete_first(attempt):
        numbers = [each.number for each in attempt.batch.envelopes]

        def delete():
            bundles.remove(attempt.claim.partition_id, numbers)
            connections.close_all()

        elsewhere = Thread(target=delete)
        elsewhere.start()
        elsewhere.join()
        run_handler(attempt)

    Attempt.run = delete_first
