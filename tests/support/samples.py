"""A sample must promise no placeholder that the real mail lacks. Every test's mails show that."""

from functools import cache

import pytest
from django.db.models import Model
from django.test.signals import template_rendered

from kestrel.previews.made_up import Record
from kestrel.previews.queries import MailSample, samples


@cache
def promised():
    mails = [each for each in samples().values() if isinstance(each, MailSample)]
    return {f"mail/{each.name}.txt": each.placeholders(None) for each in mails}


def lacking(path, sample, real):
    """As far as can be seen without running a property or a query."""
    if isinstance(sample, list) and sample and isinstance(real, list | tuple) and real:
        yield from lacking(f"{path}.0", sample[0], real[0])
    elif isinstance(sample, Record) and real is not None:
        held = real if isinstance(real, dict) else dict(getattr(real, "__dict__", {}))
        held |= real._state.fields_cache if isinstance(real, Model) else {}
        for name, value in vars(sample).items():
            if name in held:
                yield from lacking(f"{path}.{name}", value, held[name])
            elif not hasattr(type(real), name):
                yield f"{path}.{name}"


@pytest.fixture(autouse=True)
def _samples_are_true():
    found = set()

    def compare(template, context, **_):
        if (template.name or "").startswith("mail/") and template.name in promised():
            sample = Record(**promised()[template.name])
            found.update(lacking(template.name, sample, context.flatten()))

    template_rendered.connect(compare)
    yield
    template_rendered.disconnect(compare)
    assert not found, "A sample has these, and the real mail does not."
