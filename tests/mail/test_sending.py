import gc
import tracemalloc
from datetime import timedelta
from random import Random
from unittest.mock import patch

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.db import transaction
from django.utils import timezone

from kestrel.events import operations as bus
from kestrel.events.delivery import attempts, batches
from kestrel.mail import attachments
from kestrel.mail.attachments import Attachment
from kestrel.mail.message import message_of
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_mail
from tests.events.sample import deliver_with_retries, lag
from tests.support.bus import drain
from tests.support.certificates import server_tls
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


@pytest.mark.parametrize("body", [".", ".\n", "a\n.\nQUIT\n..b\n.c", "a\r.\rb\r\n.\r\n"])
def test_a_full_stop_on_a_line_of_its_own_does_not_end_the_mail(inbox, body):
    send_mail(letter(body=body))
    drain()

    assert inbox.messages[0].get_content().splitlines() == body.splitlines()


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


def test_a_worker_that_dies_with_a_batch_in_hand_sends_none_of_it_twice(inbox, clock):
    send_mail(*[letter(key=str(n), subject=str(n)) for n in range(12)])
    with patch.object(batches, "settle", side_effect=SystemExit), pytest.raises(SystemExit):
        bus.drain()
    assert inbox.messages
    assert lag("mail.send").pending == 12

    clock.advance(timedelta(hours=1))
    drain()

    assert sorted(int(each["Subject"]) for each in inbox.messages) == list(range(12))


@pytest.fixture
def forty_mails(monkeypatch):
    monkeypatch.setattr(attempts, "OUTSIDE_BUDGET_SECONDS", 600)
    send_mail(*[letter(key=str(n), subject=str(n)) for n in range(40)])


def test_the_mails_of_a_batch_share_a_connection(inbox, forty_mails, settings):
    drain()

    assert inbox.per_connection.total() == 40
    assert len(inbox.per_connection) <= settings.KESTREL_BUS_PARTITIONS + 1


@pytest.mark.system
@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_they_share_its_tls_and_its_login_too(inbox, forty_mails, settings, tmp_path, monkeypatch):
    logins, pem = [], tmp_path / "server.pem"

    def log_in(server, session, envelope, mechanism, given):
        logins.append(given)
        return AuthResult(success=True)

    options = {"require_starttls": True, "auth_required": True, "authenticator": log_in}
    server = Controller(inbox, "127.0.0.1", free_port(), tls_context=server_tls(pem), **options)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    settings.EMAIL_PORT, settings.EMAIL_USE_TLS = server.port, True
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "user", "secret"
    server.start()
    try:
        drain()
    finally:
        server.stop()

    assert len(inbox.messages) == 40
    assert set(logins) == {(b"user", b"secret")}
    assert len(logins) <= settings.KESTREL_BUS_PARTITIONS + 1


@pytest.mark.parametrize("answer", ["421 4.4.2 Enough", "452 4.5.3 Enough", "554 Enough", ""])
def test_a_limit_on_the_mails_of_a_connection_fails_and_delays_none(inbox, forty_mails, answer):
    inbox.limit, inbox.beyond_limit = 2, answer
    bus.drain()

    assert sorted(int(each["Subject"]) for each in inbox.messages) == list(range(40))
    assert set(Mail.objects.values_list("status", flat=True)) == {"sent"}


def test_a_mail_that_got_no_answer_on_a_used_connection_is_an_outage(inbox, forty_mails):
    inbox.hangs_up_after = 2
    bus.drain()

    subjects = [each["Subject"] for each in inbox.messages]
    assert len(subjects) == len(set(subjects)) > 1
    assert "takes no mail" in lag("mail.send").error


def test_a_batch_that_cannot_begin_is_an_outage_that_parks_nothing(inbox, forty_mails, clock):
    with patch("kestrel.mail.subscribers.one_connection", side_effect=RuntimeError("No start")):
        deliver_with_retries(clock)
    assert (lag("mail.send").parked, lag("mail.send").error) == (0, "RuntimeError: No start")

    drain()

    assert len(inbox.messages) == 40


def test_an_unknown_address_among_others_fails_alone(inbox, forty_mails):
    inbox.recipient_answer = lambda address: "550 5.1.1 Unknown" if "who" in address else "250 OK"
    send_mail(letter(to="who@example.com"), *[letter(key=key) for key in "abcdefgh"])
    drain()

    assert Mail.objects.get(status="failed").to == "who@example.com"
    assert len(inbox.messages) == 48


def test_attachments_arrive_as_they_were_made(inbox, monkeypatch):
    sizes = [0, 1, 56, 57, 58, 114, 100_000]
    files = [Attachment(f"{n} é.pdf", Random(n).randbytes(n), "application/pdf") for n in sizes]
    files += [files[-1], Attachment("a.csv", "€;1".encode(), "text/csv")]
    monkeypatch.setitem(attachments._makers, "file", lambda key: files[int(key)])
    send_mail(letter(attachment="\n".join(f"file:{n}" for n in range(len(files)))))
    drain()

    parts = list(inbox.messages[0].iter_attachments())
    arrived = [(x.get_filename(), x.get_payload(decode=True), x.get_content_type()) for x in parts]
    assert arrived == files
    assert {len(line) for line in parts[-2].get_payload().splitlines()[:-1]} == {76}


def test_a_sent_attachment_is_not_kept_for_the_garbage_collector(monkeypatch):
    file = Attachment("a.pdf", bytes(100_000), "application/pdf")
    monkeypatch.setitem(attachments._makers, "file", lambda key: file)
    mail = letter(attachment="file:")
    message_of(mail).message().as_bytes()
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(20):
            message_of(mail).message().as_bytes()
        held, _peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()

    assert held < 5 * len(file.content)


def test_a_mail_that_the_server_refuses_for_good_is_marked_with_the_cause(inbox):
    inbox.answer = "550 No such user"
    send_mail(letter(), letter(key="other", to=""))
    drain()

    failures = dict(Mail.objects.filter(status="failed").values_list("key", "failure"))
    assert "No such user" in failures["hello"]
    assert "no e-mail address" in failures["other"]


@pytest.mark.parametrize(
    "answer",
    [
        "530 5.7.0 Authentication required",
        "554 5.7.1 <a@example.com>: Access denied",
        "553 5.1.8 Sender address rejected: Domain not found",
        "550 relay not permitted",
        "421 4.3.2 Shutting down",
    ],
)
def test_a_wrong_login_is_an_outage_that_fails_no_mail(inbox, clock, answer):
    inbox.recipient_answer = lambda address: answer
    send_mail(*(letter(key=key) for key in "abcde"))
    deliver_with_retries(clock)
    assert set(Mail.objects.values_list("status", flat=True)) == {"queued"}
    assert (lag("mail.send").parked, answer[4:] in lag("mail.send").error) == (0, True)

    inbox.recipient_answer = lambda address: "250 OK"
    drain()

    assert len(inbox.messages) == 5


def test_one_address_that_is_not_allowed_fails_once_other_mail_gets_through(inbox, clock):
    inbox.recipient_answer = lambda address: "554 5.7.1 No" if "blocked" in address else "250 OK"
    send_mail(letter(to="blocked@example.com"))
    deliver_with_retries(clock, rounds=1)
    send_mail(*(letter(key=key) for key in "abcdefgh"))
    deliver_with_retries(clock)
    send_mail(letter(key="later"))
    deliver_with_retries(clock, rounds=3)

    assert Mail.objects.get(status="failed").failure == "The mail server said: 554 5.7.1 No"
    assert (len(inbox.messages), lag("mail.send").pending) == (9, 0)


def test_a_full_mailbox_is_tried_again_and_an_unknown_one_is_not(inbox, clock):
    answers = {"full@example.com": "452 4.2.2 Full", "who@example.com": "550 5.1.1 Unknown"}
    inbox.recipient_answer = lambda address: answers.pop(address, "250 OK")
    send_mail(*(letter(key=address, to=address) for address in answers))
    deliver_with_retries(clock, rounds=2)

    assert dict(Mail.objects.values_list("to", "status")) == {
        "full@example.com": "sent",
        "who@example.com": "failed",
    }


@pytest.mark.parametrize(
    "address",
    ["zoë@example.com", f"a@{'é' * 70}.example", "a@b@example.com", "a@example.com\nX: 1"],
)
def test_an_address_that_cannot_be_encoded_has_failed_at_once(inbox, address):
    send_mail(letter(to=address), letter(key="other", to="a@café.example"))
    drain()

    assert Mail.objects.get(status="failed").to == address
    assert len(inbox.messages) == 1


def test_a_mail_that_was_taken_is_sent_even_if_the_server_never_says_goodbye(inbox):
    inbox.goodbye_after_seconds = 600
    send_mail(letter())
    drain()

    assert (len(inbox.messages), Mail.objects.get().status) == (1, "sent")


def test_a_link_to_log_in_with_is_erased_once_sent(inbox):
    send_mail(letter(body="the-link", confidential=True))
    drain()

    assert "the-link" in inbox.messages[0].get_content()
    assert "the-link" not in Mail.objects.get().body
