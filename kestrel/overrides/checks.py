"""Trying every override on made-up values, with no database."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core import checks
from django.template import Engine, Template, TemplateSyntaxError
from django.utils import translation

from kestrel.core.override_folder import overrides
from kestrel.overrides import translations
from kestrel.overrides.originals import OWN, advice_on, originals, strays
from kestrel.overrides.placeholders import UNKNOWN, Inspection
from kestrel.previews.queries import DocumentSample, MailSample, made_up_brand, samples

# A file, and what is wrong with it.
Fault = tuple[str, str]
ON_EVERY_PAGE = ["request", "user", "perms", "messages", "csrf_token", "brand"]


def check_overrides(**_: Any) -> list[checks.CheckMessage]:
    folder = overrides()
    if folder.fault:
        return [checks.Error(f"KESTREL_OVERRIDES: {folder.fault}", id="overrides.E001")]
    if not folder.files:
        return []
    # The later ones need files that can be read.
    faults = [*_unread(), *_unparsed(), *_in_translations()] or [*_in_pages(), *_in_samples()]
    return [
        *(checks.Error(": ".join(each), id="overrides.E002") for each in dict.fromkeys(faults)),
        *(checks.Warning(": ".join(x), id="overrides.W001") for x in ([] if faults else _doubts())),
    ]


def _unread() -> Iterator[Fault]:
    for name in strays():
        yield name, f"Kestrel has no such file to override. {advice_on(name)}"


def _unparsed() -> Iterator[Fault]:
    for name in overrides().under("templates"):
        try:
            Engine.get_default().get_template(name)
        except UnicodeDecodeError:
            yield f"templates/{name}", "Save it as UTF-8."
        except TemplateSyntaxError as error:
            line = f"Line {error.token.lineno}: " if hasattr(error, "token") else ""
            yield f"templates/{name}", f"{line}{error}"


def _in_translations() -> Iterator[Fault]:
    for language, _ in settings.LANGUAGES:
        yield from ((f"locale/{language}.po", x) for x in translations.faults_in(language))


def _pages() -> dict[str, Template]:
    names = [x for x in overrides().under("templates") if not x.startswith("mail/")]
    return {name: Engine.get_default().get_template(name) for name in names}


def _in_pages() -> Iterator[Fault]:
    for page in _pages().values():
        yield from sorted(x for x in Inspection(page, {}).faults if x[0] in overrides().files)


def _doubts() -> Iterator[Fault]:
    """A page has no sample, so its names are held against those of the page that it replaces."""
    for name, page in _pages().items():
        if (file := f"templates/{name}").startswith(OWN):
            continue
        original = Inspection(Template(originals()[file].read_text("utf-8")), {})
        known = [*ON_EVERY_PAGE, *(path.partition(".")[0] for _, path in original.missing)]
        for where, path in sorted(Inspection(page, dict.fromkeys(known, UNKNOWN)).missing):
            yield where, f"Kestrel's own {name} does not use {path}, so it may stay empty."


def _in_samples() -> Iterator[Fault]:
    folder = overrides()
    for sample in samples().values():
        if isinstance(sample, MailSample) and folder.under("templates"):
            yield from _in_mail(sample)
        if isinstance(sample, DocumentSample) and folder.under("documents"):
            yield from [*_in_making(sample)] or _in_fonts(sample)


def _in_mail(sample: MailSample) -> Iterator[Fault]:
    faults, is_touched = [], False
    for template, values in sample.templates(made_up_brand()):
        found = Inspection(Engine.get_default().get_template(template), values)
        is_touched |= any(each.origin.name in overrides().files for each in found.reached)
        faults += sorted(found.faults)
        for where, path in sorted(found.missing):
            listed = f"`kestrel preview {sample.name} --placeholders` lists them."
            advice = listed if template == f"mail/{sample.name}.txt" else ""
            faults.append((where, f"There is no placeholder {path}. {advice}".strip()))
    if is_touched:
        yield from faults or _in_making(sample)


def _in_fonts(sample: DocumentSample) -> Iterator[Fault]:
    for missing in sample.layout.missing_fonts(sample.data(), made_up_brand()):
        yield sample.source, f"{missing}. Put its .ttf or .otf files in documents/."


def _in_making(sample: MailSample | DocumentSample) -> Iterator[Fault]:
    for language, _ in settings.LANGUAGES:
        for brand in (made_up_brand(), None):
            try:
                with translation.override(language):
                    sample.make(brand)
            except Exception as error:  # A template or a layout may raise anything.
                yield sample.source, str(error)
                return
