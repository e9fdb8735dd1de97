"""The brand around a mail's text. It is added when the mail leaves, and is not stored."""

import re
from typing import Any, NamedTuple

from django.conf import settings
from django.template import Context, Engine
from django.utils import translation
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

from kestrel.brand.models import Brand
from kestrel.mail.models import Mail

FOOTER, FRAME = "mail/footer.txt", "mail/frame.html"
URL = re.compile(r"(https?://[^\s<>\"]*[^\s<>\".,:;!?)])")


class Framed(NamedTuple):
    subject: str
    text: str
    # Empty without a brand.
    html: str


class Part(NamedTuple):
    """A paragraph, or else a link to the portal that has a line to itself."""

    text: str
    button: str


def framed(mail: Mail, brand: Brand | None) -> Framed:
    if brand is None:
        return Framed(mail.subject, mail.body, "")
    engine, values = Engine.get_default(), values_for(mail, brand)
    with translation.override(values["language"]):
        footer = engine.get_template(FOOTER).render(Context(values, autoescape=False))
        html = engine.get_template(FRAME).render(Context(values))
    return Framed(mail.subject, f"{mail.body}\n{footer.strip()}\n", html)


def values_for(mail: Mail, brand: Brand) -> dict[str, Any]:
    own_line = rf"^({re.escape(settings.KESTREL_URL)}/\S*)$"
    pieces = re.split(own_line, mail.body, flags=re.MULTILINE)
    parts = [
        Part("", piece) if index % 2 else Part(_marked_up(paragraph, brand), "")
        for index, piece in enumerate(pieces)
        for paragraph in piece.split("\n\n")
        if paragraph.strip()
    ]
    return {
        "brand": brand,
        "subject": mail.subject,
        "parts": parts,
        "language": mail.language or settings.LANGUAGE_CODE,
        "portal_url": settings.KESTREL_URL,
    }


def _marked_up(paragraph: str, brand: Brand) -> str:
    """All of it is text. A link shows its own address."""
    link = '<a href="{0}" style="color: {1}">{0}</a>'
    pieces = [
        format_html(link, piece, brand.accent) if index % 2 else escape(piece)
        for index, piece in enumerate(URL.split(paragraph.strip("\n")))
    ]
    indented = re.sub(r"(?m)^ +", "&emsp;", "".join(pieces))
    return mark_safe(indented.replace("\n", "<br>\n"))
