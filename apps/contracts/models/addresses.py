from django.db import models
from django.db.models import Value
from django.db.models.functions import Replace, Upper


def compact(text: str | Value) -> Upper:
    """A postcode or a house number as it is compared: "1011 ab" is "1011AB"."""
    return Upper(Replace(text, Value(" "), Value("")))


class Addressed(models.Model):
    street = models.CharField(max_length=200, blank=True)
    number = models.CharField(max_length=20, blank=True)
    postcode = models.CharField(max_length=20, blank=True)
    city = models.CharField(max_length=200, blank=True)

    class Meta:
        abstract = True

    @property
    def address_lines(self) -> list[str]:
        """As on an envelope; empty without an address."""
        lines = [f"{self.street} {self.number}", f"{self.postcode} {self.city}"]
        return [line.strip() for line in lines if line.strip()]

    @property
    def address_line(self) -> str:
        return ", ".join(self.address_lines)

    def is_at(self, other: "Addressed") -> bool:
        return self._house == other._house

    @property
    def _house(self) -> list[str]:
        return [part.replace(" ", "").upper() for part in (self.postcode, self.number)]
