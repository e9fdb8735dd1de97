from dataclasses import fields
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from kestrel.brand.colours import written
from kestrel.brand.palette import Palette

COLOURS = [each.name for each in fields(Palette)]
ON_THE_WEB = URLValidator(["https", "http"], message="Give the whole address, from https:// on.")


class Link(NamedTuple):
    label: str
    url: str


class Logo(models.Model):
    """A PNG. One that is replaced stays, since mails that were sent still show it."""

    digest = models.CharField(max_length=32, primary_key=True)
    png = models.BinaryField()

    def __str__(self) -> str:
        return self.digest


def _colour(name: str, default: str, help_text: str) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=7, default=default, help_text=help_text)


def _link(name: str, **options: Any) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=200, blank=True, validators=[ON_THE_WEB], **options)


class Brand(models.Model):
    """How the supplier looks to customers. What the law asks on an invoice is in `Supplier`."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    name = models.CharField(max_length=60, help_text="What customers know you as.")
    logo = models.ForeignKey(Logo, models.PROTECT, null=True, editable=False, related_name="+")
    logo_width = models.PositiveSmallIntegerField(default=0, editable=False)
    logo_height = models.PositiveSmallIntegerField(default=0, editable=False)
    logo_has_name = models.BooleanField(
        "The logo includes the name", default=False, help_text="Then the name is not put beside it."
    )
    accent = _colour("accent", "#ad4412", "Of links, and of headings and charts in documents.")
    button = _colour("buttons", "#ad4412", "Also the band at the top of a mail.")
    on_button = _colour("text on buttons", "#ffffff", "")
    panel = _colour("panel", "#1c2b41", "Behind the main figures of a page, which are white.")
    page = _colour("background", "#f6f3ee", "Of pages and mails.")
    terms_url = _link("terms and conditions")
    privacy_url = _link("privacy statement")
    complaints_url = _link("complaints procedure")
    accessibility_url = _link("accessibility statement")

    class Meta:
        verbose_name_plural = "brand"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_brand")]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.name = " ".join(self.name.split())
        colours = {name: written(getattr(self, name)) for name in COLOURS}
        if wrong := [name for name, colour in colours.items() if colour is None]:
            raise ValidationError(dict.fromkeys(wrong, "Write a colour like this: #0a6b4f."))
        for name, colour in colours.items():
            setattr(self, name, colour)
        if unreadable := dict(self.palette.unreadable()):
            raise ValidationError(unreadable)

    @property
    def palette(self) -> Palette:
        return Palette(**{name: getattr(self, name) for name in COLOURS})

    @property
    def links(self) -> list[Link]:
        """In the active language."""
        links = [
            Link(_("Terms and conditions"), self.terms_url),
            Link(_("Privacy statement"), self.privacy_url),
            Link(_("Complaints"), self.complaints_url),
            Link(_("Accessibility"), self.accessibility_url),
        ]
        return [each for each in links if each.url]

    @property
    def logo_url(self) -> str:
        return reverse("brand:logo", args=[self.logo_id]) if self.logo_id else ""

    @property
    def shows_name(self) -> bool:
        return not (self.logo_id and self.logo_has_name)

    @property
    def logo_size(self) -> tuple[int, int]:
        """On a screen."""
        scale = min(184 / self.logo_width, 44 / self.logo_height) if self.logo_id else 0
        return round(self.logo_width * scale), round(self.logo_height * scale)
