"""A supplier's own words, from a PO file per language. It needs no compiling."""

import re
from collections.abc import Iterator
from contextlib import suppress
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

import polib
from django.apps import apps
from django.conf import settings
from django.utils.translation import trans_real

from kestrel.core.override_folder import overrides, text_of

HEADER = {
    "Content-Type": "text/plain; charset=UTF-8",
    "Plural-Forms": "nplurals=2; plural=(n != 1);",
}
PLACEHOLDER = re.compile(r"%%|%\(\w+\)[sd]|%[sd]|%")
Key = tuple[str | None, str]


class BadCatalog(Exception):
    pass


def install() -> None:
    """A file that cannot be read is left to the check, which has to be able to start."""
    for language, _ in settings.LANGUAGES:
        with suppress(BadCatalog):
            if own := _catalog(language):
                own.metadata = HEADER
                trans_real.translation(language).merge(GNUTranslations(BytesIO(own.to_binary())))


def faults_in(language: str) -> Iterator[str]:
    try:
        own = _catalog(language)
    except BadCatalog as error:
        yield str(error)
        return
    known = texts() if own else {}
    for entry in own:
        said = [each for each in (entry.msgstr, *entry.msgstr_plural.values()) if each]
        if entry.obsolete or not said:
            continue
        # polib gives an entry on the first line the number 0.
        where = f"line {entry.linenum or 1}, {entry.msgid[:60]!r}"
        if (original := known.get((entry.msgctxt, entry.msgid))) is None:
            yield f"{where}: Kestrel has no such text. Copy its msgid, and any msgctxt, exactly."
        elif entry.fuzzy:
            yield f"{where}: It is marked fuzzy, so it would not be used."
        elif entry.msgid_plural != original.msgid_plural or len(said) != 1 + bool(
            entry.msgid_plural
        ):
            yield f"{where}: It needs the same singular and plural forms as Kestrel's own."
        else:
            yield from (
                f"{where}: {fault}" for each in said for fault in _misplaced(each, original)
            )


def texts() -> dict[Key, polib.POEntry]:
    """Every text of Kestrel and its plugins, with its Dutch."""
    plugins = [x.path for x in apps.get_app_configs() if x.name in settings.PLUGINS]
    folders = [*(Path(each) / "locale" for each in plugins), *map(Path, settings.LOCALE_PATHS)]
    return {
        (entry.msgctxt, entry.msgid): entry
        for folder in folders
        for path in folder.glob("nl/LC_MESSAGES/django.po")
        for entry in polib.pofile(path)
    }


def blank_catalog(language: str) -> str:
    """All texts, to be filled in. One that stays empty follows Kestrel's own."""
    catalog = polib.POFile(wrapwidth=0)
    catalog.metadata = HEADER | {"Language": language}
    for entry in texts().values():
        present = entry.msgstr or " / ".join(entry.msgstr_plural.values())
        entry.comment = present if language == "nl" else ""
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        catalog.append(entry)
    return str(catalog)


def _catalog(language: str) -> polib.POFile:
    content = overrides().files.get(f"locale/{language}.po", b"")
    try:
        return polib.pofile(text_of(content) + "\n", encoding="utf-8")
    except UnicodeDecodeError:
        raise BadCatalog("Save it as UTF-8.") from None
    except OSError as error:
        raise BadCatalog(str(error)) from None


def _misplaced(text: str, original: polib.POEntry) -> Iterator[str]:
    """A named placeholder may be left out."""
    given = PLACEHOLDER.findall(original.msgid_plural or original.msgid)
    if not set(given) - {"%"}:
        # Some of these are formatted all the same and others are not, so no spelling suits both.
        if "%" in text:
            yield "This text has no placeholders, and cannot have a %. Write that as a word."
        return
    used = PLACEHOLDER.findall(text)
    for each in sorted({*used} - {*given, "%%"}):
        wrong = "A lone % must be written %%" if each == "%" else f"There is no {each}"
        yield f"{wrong}. This text has {', '.join(dict.fromkeys(given))}."
    if [x for x in given if x in ("%s", "%d")] != [x for x in used if x in ("%s", "%d")]:
        yield "It needs each %s and %d of the original."
