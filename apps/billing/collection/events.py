from kestrel.events.bus import Command


class SendReminder(Command):
    """Remind this customer of what is overdue. Billing refuses when nothing is, during a plan, a
    dispute or a hold, while the last reminder's time is running, and after the third."""

    customer_id: str

    @property
    def subject(self) -> str:
        return self.customer_id
