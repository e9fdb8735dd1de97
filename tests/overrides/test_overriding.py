import sys

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from kestrel.mail.models import Mail
from kestrel.overrides.originals import originals
from tests.support.billing import add_supplier, bill, invoices
from tests.support.brand import logo
from tests.support.bus import drain
from tests.support.contracts import add_household
from tests.support.pdfs import pdf_of, text_of
from tests.support.processes import free_port

MAIL, PAGE = "templates/mail/reminder.txt", "templates/portal/login/login.html"
LAYOUT, DUTCH = "documents/invoice.typ", "locale/nl.po"
EXTENDS = '{% extends "portal/login/login.html" %}'
COMMON = '#import "common.typ": *\n'


def test_the_folder_comes_first_for_mails_layouts_words_and_pages(api, override, settings):
    said = override(
        {
            "templates/mail/invoice.txt": "\ufeffNota {{ invoice.number }}\r\n{{ greeting }}\r\n"
            '{% include "own/end.txt" %}',
            "templates/own/end.txt": "Tot zo, {{ invoice.total|euros }}",
            LAYOUT: COMMON + '#image("banner.png") Eigen #data.title #data.due.first()',
            "documents/banner.png": logo().read(),
            DUTCH: 'msgid "Dear %(name)s,"\nmsgstr "Hoi %(name)s!"\n\n'
            'msgid "To pay"\nmsgstr "Over te maken"\n\nmsgid "Log in"\nmsgstr ""',
            "locale/en.po": 'msgid "Log in"\nmsgstr "Step inside"',
            PAGE: EXTENDS + "{% block content %}Storing {{ block.super }}{% endblock %}",
            ".git/HEAD": "",
        }
    )
    # What was checked is what runs.
    (settings.KESTREL_OVERRIDES / LAYOUT).write_text("#half(")
    add_supplier(api)
    customer = {"name": "Zoë", "language": "nl"}
    add_household(api, customer=customer, from_="2026-10-01", instalment="70.00")
    bill(api, "2026-10-01")
    drain()

    assert said == []
    mail = Mail.objects.get(key__startswith="invoice:")
    assert (mail.subject, mail.body.split()) == (
        "Nota INV-0000001",
        ["Hoi", "Zoë!", "Tot", "zo,", "€", "70,00"],
    )
    pdf = text_of(pdf_of(api, invoices(api)[0]))
    assert (pdf[:5], pdf[-13:]) == ("Eigen", "Over te maken")
    assert {"Storing", "inside"} <= {*Client().get("/login/").text.replace("<", " ").split()}
    assert "Inloggen" in Client(headers={"Accept-Language": "nl"}).get("/login/").text


BROKEN = [
    ("templates/mail/remider.txt", "", "Did you mean templates/mail/reminder.txt?"),
    ("invoice.typ", "", "Did you mean documents/invoice.typ?"),
    ("locale/nl/LC_MESSAGES/django.po", "", "no such file to override"),
    (MAIL, "Subject\n{% if pay %}", "Line 2: Unclosed tag"),
    (MAIL, "Subject\n{{ pay|euro }}", "Invalid filter: 'euro'"),
    (MAIL, "Subject\nZoë".encode("cp1252"), "Save it as UTF-8"),
    (MAIL, "Only a subject", "needs a subject on its first line"),
    (MAIL, "Subject\n{{ customer.nmae }}", "no placeholder customer.nmae"),
    (MAIL, "Subject\n{{ customer.name }", "is not closed"),
    (MAIL, "S\nText{% if reminder.level == 3 %}{{ amont }}{% endif %}", "no placeholder amont"),
    (MAIL, "S\nText{% if not reminder.levl %}!{% endif %}", "no placeholder reminder.levl"),
    (MAIL, "S\n{% for x in debts %}{{ x.lft }}{% endfor %}", "no placeholder x.lft"),
    (MAIL, "S\n{% load i18n %}{% blocktranslate %}{{ a }}{% endblocktranslate %}", "holder a."),
    (MAIL, "S\nText{% if is_debited %}{{ references|day }}{% endif %}", "references|day fails"),
    (MAIL, 'S\nText{% if is_debited %}{% include "own/x" %}{% endif %}', "no template own/x"),
    ("templates/mail/pay_now.txt", "{{ invoice.number }}", "no placeholder invoice.number"),
    ("templates/mail/frame.html", "{{ brand.colour }}", "no placeholder brand.colour"),
    (PAGE, EXTENDS + "{% block contents %}{% endblock %}", "has no block contents"),
    (PAGE, "{% url 'portal:logon' %}", "no page called portal:logon"),
    (PAGE, "{% load static %}{% static 'own.css' %}", "no static file own.css"),
    (PAGE, "{{ from.errors }}", "does not use from.errors"),
    (LAYOUT, "\n#half(", "documents/invoice.typ:2:"),
    (LAYOUT, COMMON + "#data.nmber", 'does not contain key "nmber"'),
    (LAYOUT, COMMON + "#image(bytes(data.code))", "found none"),
    (LAYOUT, COMMON + "#brand.name", "documents/invoice.typ:2:"),
    (LAYOUT, '#set text(font: "Nowhere Sans")\nText', "unknown font family: nowhere sans"),
    (DUTCH, 'msgid "To pay"\nmsgstr Te betalen\nmore', "Syntax error"),
    (DUTCH, 'msgid "To pya"\nmsgstr "x"', "line 1, 'To pya': Kestrel has no such text"),
    (DUTCH, 'msgid "Dear %(name)s,"\nmsgstr "Hoi %(naam)s"', "There is no %(naam)s"),
    (DUTCH, 'msgid "Dear %(name)s,"\nmsgstr "100% %(name)s"', "must be written %%"),
    (DUTCH, 'msgid "To pay"\nmsgstr "100% duurzaam"', "cannot have a %"),
    (DUTCH, 'msgid "day"\nmsgstr "dag"', "singular and plural"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BROKEN, ids=[x[2] for x in BROKEN])
def test_the_check_names_the_file_and_the_fault_without_a_database(override, name, content, cause):
    said = override({name: content})

    assert any(each.startswith(f"{name}: ") and cause in each for each in said), said


@pytest.mark.system
def test_a_copy_of_every_file_passes(override, settings, capsys):
    override({})
    call_command("overrides")
    names = capsys.readouterr().out.split()
    call_command("overrides", DUTCH)
    with pytest.raises(CommandError, match="exists already"):
        call_command("overrides", DUTCH)
    copies = {name: path.read_bytes() for name, path in originals().items() if name in names}

    assert {MAIL, PAGE, LAYOUT, DUTCH} <= {*names}
    assert override(copies | {DUTCH: (settings.KESTREL_OVERRIDES / DUTCH).read_bytes()}) == []


def test_half_a_name_is_answered_with_the_whole():
    with pytest.raises(CommandError, match=r"Did you mean templates/mail/reminder\.txt"):
        call_command("overrides", "reminder.txt", "--show")


def test_a_folder_that_is_not_there_is_reported(settings, tmp_path):
    settings.KESTREL_OVERRIDES = tmp_path / "typo"

    with pytest.raises(CommandError, match=r"KESTREL_OVERRIDES.*No such file.*typo"):
        call_command("check")


@pytest.mark.system
def test_nothing_starts_on_a_broken_override(installation, db, database_url, tmp_path):
    (tmp_path / "own/documents").mkdir(parents=True)
    (tmp_path / "own" / LAYOUT).write_text("#half(")
    installation.env |= {"KESTREL_OVERRIDES": "own", "DATABASE_URL": database_url}
    python = [sys.executable, "-m"]
    starts = [
        [*installation.kestrel, "check"],
        [*installation.kestrel, "bill", "--until", "2026-10-01"],
        [*installation.kestrel, "serve", "--port", free_port()],
        [*python, "kestrel.wsgi"],
        [*python, "celery", "-A", "kestrel", "worker", "--pool", "solo"],
    ]

    for command in starts:
        process = installation.start(*command)
        assert process.popen.wait(90) == 1
        assert f"{LAYOUT}: unclosed delimiter" in process.output
        assert "Traceback" not in process.output
