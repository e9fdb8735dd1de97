from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from kestrel.events import operations as bus
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_mail
from tests.support.bus import drain
from tests.support.processes import free_port

pytestmark = pytest.mark.usefixtures("db", "clock")


def letter(**overrides):
    fields = {"key": "hello", "to": "a@example.com", "subject": "Héllo", "body": "Text & <more>"}
    return Mail(**fields | overrides, created_at=timezone.now())


def test_a_mail_goes_out_once_for_its_occasion(inbox):
    send_mail(letter())
    send_mail(letter())
    drain()

    (message,) = inbox.messages
    assert (message["To"], message["Subject"]) == ("a@example.com", "Héllo")
    assert message.get_content().strip() == "Text & <more>"
    assert str(Mail.objects.get(status="sent").pk) in message["Message-ID"]


def test_a_rollback_sends_nothing(inbox):
    with transaction.atomic():
        send_mail(letter())
        transaction.set_rollback(True)
    drain()

    assert inbox.messages == []


def test_without_a_server_staff_read_it_and_can_send_it_later(staff, request):
    send_mail(mail := letter())
    drain()
    page = staff.get(f"/admin/mail/mail/{mail.pk}/change/").text
    assert "Text &amp; &lt;more&gt;" in page
    assert "no mail server is set" in page

    inbox = request.getfixturevalue("inbox")
    staff.post(
        "/admin/mail/mail/", {"action": "send", "_selected_action": mail.pk, "_confirmed": 1}
    )
    drain()

    assert len(inbox.messages) == 1


def test_mail_waits_out_an_outage(inbox, settings, clock):
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    send_mail(letter())
    bus.drain()
    assert Mail.objects.get().status == "queued"

    settings.EMAIL_PORT = port
    clock.advance(timedelta(hours=1))
    drain()

    assert len(inbox.messages) == 1


def test_a_mail_that_the_server_refuses_for_good_is_marked_with_the_cause(inbox):
    inbox.answer = "550 No such user"
    send_mail(letter(), letter(key="other", to=""))
    drain()

    failures = dict(Mail.objects.filter(status="failed").values_list("key", "failure"))
    assert "No such user" in failures["hello"]
    assert "no e-mail address" in failures["other"]


def test_a_link_to_log_in_with_is_erased_once_sent(inbox):
    send_mail(letter(body="the-link", confidential=True))
    drain()

    assert "the-link" in inbox.messages[0].get_content()
    assert "the-link" not in Mail.objects.get().body
