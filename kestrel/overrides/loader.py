from collections.abc import Iterator

from django.template import Origin, TemplateDoesNotExist
from django.template.loaders import base

from kestrel.core.override_folder import overrides, text_of


class Loader(base.Loader):
    """An override may extend the template that it replaces, by that same name."""

    def get_template_sources(self, template_name: str) -> Iterator[Origin]:
        yield Origin(f"templates/{template_name}", template_name, self)

    def get_contents(self, origin: Origin) -> str:
        if (content := overrides().files.get(origin.name)) is None:
            raise TemplateDoesNotExist(origin)
        return text_of(content)
