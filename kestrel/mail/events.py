from kestrel.events.bus import Event


class MailQueued(Event):
    """A mail is ready to be sent."""

    mail_id: str

    @property
    def subject(self) -> str:
        return self.mail_id
