import re

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.template import Engine
from django.utils import translation

from kestrel.mail.models import Mail
from kestrel.overrides.originals import originals
from kestrel.overrides.placeholders import Inspection
from kestrel.previews.queries import MailSample, made_up_brand, placeholders, samples
from tests.support.brand import logo, save_brand
from tests.support.bus import drain
from tests.support.pdfs import text_of
from tests.support.staff import staff_client

PREVIEWS = "/admin/previews/preview/"


def test_every_mail_and_document_has_a_sample_with_all_that_it_asks_for():
    """To mend this, add a `mail_sample` or `document_sample` to the app's samples.py."""
    files, shown, lacking = originals(), {"documents/common.typ"}, set()
    for sample in samples().values():
        shown.add(sample.source)
        for name, values in sample.templates(made_up_brand()) if is_mail(sample) else []:
            found = Inspection(Engine.get_default().get_template(name), values)
            shown |= {f"templates/{each.name}" for each in found.reached}
            lacking |= {(sample.name, *each) for each in found.missing | found.faults}

    sent = {name for name in files if name.startswith(("templates/mail/", "documents/"))}
    assert len(sent) > 30
    assert sent - shown == set()
    assert lacking == set()


def is_mail(sample):
    return isinstance(sample, MailSample)


@pytest.mark.parametrize("language", ["nl", "en"])
def test_each_sample_is_made_without_a_database(language):
    with translation.override(language):
        for sample in samples().values():
            made = sample.make(made_up_brand())
            assert "Voorbeeld" in (made.html if is_mail(sample) else text_of(made)), sample.name
            assert placeholders(sample)
            assert not (is_mail(sample) and sample.attaches) or sample.attaches in samples()


def test_staff_see_each_with_their_brand(staff):
    save_brand(staff, new_logo=logo())

    listed = re.findall(rf'href="{PREVIEWS}([^/]+)/change/"', staff.get(PREVIEWS).text)
    mail = staff.get(f"{PREVIEWS}reminder/change/?language=en").text

    assert sorted(listed) == sorted(samples())
    assert "Reminder: €95.00 is still open" in mail
    assert "reminder.pay_by" in mail
    assert "data:image/png" in staff.get(f"{PREVIEWS}instalment.pdf/change/").text
    assert "Zonnig" in text_of(staff.get(f"{PREVIEWS}letter.pdf/change/?pdf").content)
    assert staff.get(f"{PREVIEWS}nothing/change/").status_code == 404
    assert staff_client("Metering").get(f"{PREVIEWS}reminder/change/").status_code == 403


@pytest.mark.parametrize("name", ["invoice", "settlement.pdf"])
def test_staff_send_one_to_themselves_and_to_nobody_else(db, clock, inbox, name):
    support, page = staff_client("Support"), f"{PREVIEWS}{name}/change/?language=nl"
    assert "has no e-mail address" in support.post(page, follow=True).text
    User.objects.update(email="desk@example.com")

    support.post(page, {"to": "other@example.com"})
    drain()

    [mail] = inbox.messages
    assert (mail["To"], mail["Subject"][:8]) == ("desk@example.com", "[Sample]")
    assert "Te betalen" in text_of(next(mail.iter_attachments()).get_content())
    assert Mail.objects.get().customer_id == ""


def test_the_command_prints_a_mail_and_saves_a_document(db, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    call_command("preview", "invitation", "--language", "en")
    call_command("preview", "invitation", "--placeholders")
    call_command("preview", "credit_note.pdf")

    assert re.search(r"Dear Merel de Vries.*customer\.email +merel@", capsys.readouterr().out, re.S)
    assert "INV-0000412" in text_of((tmp_path / "credit_note.pdf").read_bytes())
