"""Finding English where a Dutch customer would read it."""

import gettext
import re
from functools import cache
from pathlib import Path

import django
from django.template.base import Lexer, TokenType
from lxml import html

from tests.support.processes import ROOT

READ_ATTRIBUTES = "//@title | //@alt | //@placeholder | //@aria-label"
# The same in every language.
UNITS = {"kwh", "ean", "iban", "ideal", "pdf", "csv", "kestrel"}


def catalogue():
    """Pairs of English and Dutch."""
    return _entries(ROOT / "kestrel")


def _entries(package):
    with (package / "locale/nl/LC_MESSAGES/django.mo").open("rb") as file:
        entries = gettext.GNUTranslations(file)._catalog
    return [
        ((key[0] if isinstance(key, tuple) else key).rpartition("\x04")[2], dutch)
        for key, dutch in entries.items()
        if key
    ]


def words_in(text):
    """Without addresses, references and the blanks of a message."""
    text = re.sub(r"%\(\w+\)\w|https?://\S+|\S+@\S+|\S*\d\S*", " ", text)
    return set(re.findall(r"[^\W\d_]{2,}", text.lower()))


def english_in(text):
    """A word is English if the manual or a source text has it, and no Dutch translation does."""
    return words_in(text) & _english()


@cache
def _english():
    of_django = [Path(django.__file__).parent / name for name in ("conf", "contrib/auth")]
    entries = [each for package in (ROOT / "kestrel", *of_django) for each in _entries(package)]
    english, dutch = (words_in(" ".join(side)) for side in zip(*entries, strict=True))
    manual = words_in(" ".join(page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md")))
    return (english | manual) - dutch - UNITS


def readable(markup):
    """What a page shows or reads out, but for what is marked as another language."""
    page = html.fromstring(f"<div>{markup}</div>" if "<html" not in markup else markup)
    for each in page.xpath("//script | //style | //body//*[@lang] | //div//button[@lang]"):
        each.drop_tree()
    return " ".join([*page.itertext(), *page.xpath(READ_ATTRIBUTES)])


def untranslated_in(template):
    """The words that a template writes itself, in any of its branches."""
    literal, inside = [], None
    for token in Lexer(template).tokenize():
        tag = token.contents.split()[0] if token.token_type == TokenType.BLOCK else None
        if inside:
            inside = None if tag == f"end{inside}" else inside
        elif tag in ("blocktranslate", "comment"):
            inside = tag
        elif token.token_type == TokenType.TEXT:
            literal.append(token.contents)
        elif tag == "url" or token.token_type == TokenType.VAR:
            defaults = re.findall(r'\|(?:default|yesno):"([^"]*)"', token.contents)
            literal.append(" ".join(defaults) if defaults else "0")
    return words_in(readable("".join(literal))) - UNITS
