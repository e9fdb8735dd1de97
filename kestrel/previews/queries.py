from collections.abc import Iterator

from django.utils.module_loading import autodiscover_modules

from kestrel.brand.models import Brand
from kestrel.core.refusals import NotFound
from kestrel.mail.models import Mail
from kestrel.previews.declaring import SAMPLES, DocumentSample, MailSample, Sample
from kestrel.previews.made_up import Record, made_up_brand

__all__ = [
    "DocumentSample",
    "MailSample",
    "made_up_brand",
    "placeholders",
    "sample",
    "sample_mail",
    "samples",
]

LONGEST_VALUE = 90


class NoSuchSample(NotFound):
    pass


def samples() -> dict[str, Sample]:
    """They are loaded when first asked for, which most processes never do."""
    autodiscover_modules("samples")
    return dict(sorted(SAMPLES.items()))


def sample(name: str) -> Sample:
    if name not in (known := samples()):
        raise NoSuchSample(f"There is no mail or document {name}. `kestrel preview` lists them.")
    return known[name]


def sample_mail(name: str) -> Mail:
    found = sample(name)
    assert isinstance(found, MailSample)
    return found.mail(None)


def placeholders(of: Sample) -> dict[str, str]:
    """What its template or layout can use, each with an example. A list shows its first row."""
    is_mail = isinstance(of, MailSample)
    values = of.placeholders(made_up_brand()) if isinstance(of, MailSample) else {"data": of.data()}
    found = (each for name, value in values.items() for each in _flat(name, value, is_mail))
    return {
        name: text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
        for name, text in sorted(found)
    }


def _flat(name: str, value: object, is_mail: bool) -> Iterator[tuple[str, str]]:
    match value:
        case Brand():
            yield f"{name}.name", value.name
        case Record() | dict():
            for key, each in (value if isinstance(value, dict) else vars(value)).items():
                yield from _flat(f"{name}.{key}", each, is_mail)
        case list() if value and isinstance(value[0], Record | dict):
            yield from _flat(f"{name}.0" if is_mail else f"{name}.at(0)", value[0], is_mail)
        case list():
            yield name, f"[{', '.join(map(str, value))}]"
        case _ if callable(value):
            yield from _flat(name, value(), is_mail)
        case _:
            yield name, str(value)
