"""The bus, as an app uses it. docs/reference/bus.md tells how it works.

In the app's `events.py`:

    class ContractEnded(Event):                 # frozen and keyword-only; no names or addresses
        contract_id: str
        ends_on: date

        @property
        def subject(self) -> str:               # order holds within a subject, and only there
            return self.contract_id

In an operation, inside its transaction and with the subject's row locked:

    publish(ContractEnded(contract_id=contract.pk, ends_on=day))    # or many: publish(*events)

In any app's `subscribers.py`:

    @subscriber("billing.endings", to=[ContractEnded])
    def note_endings(events: Sequence[ContractEnded]) -> None:
        ...  # a batch, oldest first; what it writes commits exactly once

    @outside_subscriber("mail.send", to=[MailQueued])
    def send(event: MailQueued, envelope: Envelope) -> None:
        ...  # in no transaction, at least once; `envelope.id` is the same every time

    @handles(IssueFinalInvoice)                 # a Command has exactly one handler
    def issue(command: IssueFinalInvoice) -> dict[str, str]:
        ...  # the result, or the Refusal that it raises, goes back as a Reply event

In any app's `tasks.py`:

    @periodic(every=timedelta(hours=1))
    def estimate_gaps() -> None:
        ...  # asks the database what is due, so that running twice does no harm

A handler that raises is tried again later, and only that event's subject waits. One that finds a
service away raises `Unavailable`, which uses up no attempts.
"""

from kestrel.events.messages import Command, Envelope, Event, Reply, Unavailable
from kestrel.events.publishing import publish
from kestrel.events.schedule import periodic
from kestrel.events.subscribing import Rebuild, handles, outside_subscriber, subscriber

__all__ = [
    "Command",
    "Envelope",
    "Event",
    "Rebuild",
    "Reply",
    "Unavailable",
    "handles",
    "outside_subscriber",
    "periodic",
    "publish",
    "subscriber",
]
