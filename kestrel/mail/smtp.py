"""Handing a mail to the server within one deadline, and what its answer means (RFC 5321, 3463)."""

import re
import smtplib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend

from kestrel.core.deadlines import call_within, hang_up_at_deadline
from kestrel.events.bus import Unavailable

# A login is needed, the policy forbids it, the sender's address is bad, or it does not relay.
ABOUT_THE_SENDER = re.compile(r"53\d |\d+ 5\.(7\.\d+|1\.[78])\b|.*\brelay", re.IGNORECASE)
GO_ON, CLOSING = 354, 421


class Undeliverable(Exception):
    """Trying again would not help."""


class NotAllowed(Unavailable):
    """The answer to a wrong login, though a server may also give it for one address or text."""


class _Unanswered(smtplib.SMTPServerDisconnected):
    """The server hung up once it had the whole mail, which it may have taken."""


# The connection that has just taken a mail, if there is one.
_kept: ContextVar[list[BaseEmailBackend]] = ContextVar("kept")


@contextmanager
def one_connection() -> Iterator[None]:
    """The mails that are handed over in here share a connection, its handshake and its login."""
    kept: list[BaseEmailBackend] = []
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
        for each in kept:
            each.close()


def hand_over(message: EmailMessage) -> None:
    """A refusal of this one mail fails it (5xx) or has it retried (4xx); all else is an outage.

    Call it within `one_connection`.
    """
    kept = _kept.get()
    used = kept.pop() if kept else None
    try:
        kept.append(call_within(settings.EMAIL_TIMEOUT, lambda: _send(message, used)))
    except OSError as error:
        code, words = _refusal_of_this_mail(error) or (CLOSING, b"")
        answer = f"{code} {' '.join(words.decode(errors='replace').split())}".replace("\0", "")
        if code == CLOSING:
            raise Unavailable(f"The mail server takes no mail: {error}") from error
        if code < 500:
            raise
        kind = NotAllowed if ABOUT_THE_SENDER.match(answer) else Undeliverable
        raise kind(f"The mail server said: {answer}") from error


def _send(message: EmailMessage, used: BaseEmailBackend | None) -> BaseEmailBackend:
    """Servers limit a connection's mails, each in its own words: only a new one's answer counts."""
    if used:
        try:
            return _send_on(used, message)
        except _Unanswered:
            raise
        except OSError:
            pass
    return _send_on(get_connection(), message)


def _send_on(connection: BaseEmailBackend, message: EmailMessage) -> BaseEmailBackend:
    try:
        connection.open()
        connection.send_messages([message])
    except Exception:
        connection.close()
        raise
    return connection


def _refusal_of_this_mail(error: OSError) -> tuple[int, bytes] | None:
    match error:
        case smtplib.SMTPRecipientsRefused():
            return next(iter(error.recipients.values()))
        case smtplib.SMTPDataError() | smtplib.SMTPSenderRefused(smtp_code=552):  # too large
            return error.smtp_code, error.smtp_error  # type: ignore[return-value]
    return None


class _Connection(smtplib.SMTP):
    def getreply(self) -> tuple[int, bytes]:
        if self.sock:
            hang_up_at_deadline(self.sock)
        return super().getreply()

    def data(self, msg: Any) -> tuple[int, bytes]:
        """As smtplib's, whose search for lines that begin with a full stop is five times slower."""
        code, words = self.docmd("data")
        if code != GO_ON:
            raise smtplib.SMTPDataError(code, words)
        self.send(msg.replace(b"\n.", b"\n..").removesuffix(b"\r\n") + b"\r\n.\r\n")
        try:
            return self.getreply()
        except smtplib.SMTPServerDisconnected as error:
            raise _Unanswered(*error.args) from error

    def quit(self) -> tuple[int, bytes]:
        """Without waiting for the answer: a mail that was taken must not count as too late."""
        with suppress(OSError):
            self.putcmd("quit")
        self.close()
        return 221, b""


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    pass


class Backend(smtp.EmailBackend):
    @property
    def connection_class(self) -> type[smtplib.SMTP]:
        return _TlsConnection if self.use_ssl else _Connection
