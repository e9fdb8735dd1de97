from collections.abc import Sequence

from django.utils import timezone

from apps.contracts.events import ContractEnded, RecordFinalReading
from apps.contracts.models import Ending
from apps.metering.leaving import operations
from kestrel.events.bus import handles, subscriber

# A move asks for its reading itself, and the other endings are left to a bill run.
LEAVING = (Ending.Cause.NOTICE, Ending.Cause.COOLING_OFF, Ending.Cause.LET_AGAIN, Ending.Cause.DEBT)


# One at a time, so that no transaction takes several contracts' locks out of order.
@subscriber("metering.final_readings", to=[ContractEnded], batch_size=1)
def await_final_readings(events: Sequence[ContractEnded]) -> None:
    for event in events:
        if event.cause in LEAVING:
            operations.await_final_reading(event.ending_id, now=timezone.now())


@handles(RecordFinalReading)
def record_final_reading(command: RecordFinalReading) -> dict[str, str]:
    readings = operations.record_final_readings_of_move(command.saga_id, now=timezone.now())
    estimated = sum(reading.estimated_intervals for reading in readings)
    return {"note": f"{estimated} quarters of an hour are estimated." if estimated else "Measured."}
