from kestrel.events.monitoring import gauge
from kestrel.events.sagas.queries import stuck


@gauge("sagas_stuck", "Sagas whose compensation keeps failing, and that wait for staff.")
def sagas_stuck() -> int:
    return stuck().count()
