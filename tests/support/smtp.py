"""A real SMTP server on the loopback address."""

import asyncio
import email
import email.policy
from collections import Counter

import pytest
from aiosmtpd.controller import Controller

from tests.support.processes import free_port


class Inbox:
    def __init__(self):
        self.messages = []
        self.answer = "250 OK"
        self.recipient_answer = lambda address: "250 OK"
        self.goodbye_after_seconds = 0
        self.per_connection = Counter()
        # What it says to a connection's mails beyond the limit. Without words, it hangs up.
        self.limit, self.beyond_limit = None, ""
        self.hangs_up_after = None

    async def handle_QUIT(self, server, session, envelope):  # noqa: N802
        await asyncio.sleep(self.goodbye_after_seconds)
        return "221 Bye"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.per_connection[session.peer] == self.limit:
            if not self.beyond_limit:
                server.transport.close()
            return self.beyond_limit or "421 Unheard"
        answer = self.recipient_answer(address)
        if answer.startswith("250"):
            envelope.rcpt_tos.append(address)
        return answer

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.answer.startswith("250"):
            self.per_connection[session.peer] += 1
            self.messages.append(
                email.message_from_bytes(envelope.content, policy=email.policy.default)
            )
            if self.per_connection[session.peer] == self.hangs_up_after:
                server.transport.close()
        return self.answer


@pytest.fixture
def inbox(settings):
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    server.start()
    settings.KESTREL_SMTP_URL = f"smtp://127.0.0.1:{server.port}"
    settings.EMAIL_BACKEND = "kestrel.mail.smtp.Backend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    yield inbox
    server.stop()
