"""From a supplier's five colours to all that pages, mails and documents need."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import floor

from kestrel.brand.colours import BLACK, READABLE, WHITE, contrast, mixed, readable

# These are Kestrel's own, as in the portal's theme.css.
INK, MUTED = "#1b2533", "#5a6473"
DARK_CARD, DARK_SUNKEN = "#19202a", "#232c38"
# What WCAG asks between a control and what is around it.
DISTINCT = 3


@dataclass(frozen=True, kw_only=True)
class Palette:
    accent: str
    button: str
    on_button: str
    panel: str
    page: str

    @property
    def wash(self) -> str:
        return mixed(WHITE, self.accent, 0.08)

    @property
    def sunken(self) -> str:
        return mixed(self.page, INK, 0.03)

    def unreadable(self) -> Iterator[tuple[str, str]]:
        """Each colour that has to change, and why."""
        for name, text, grounds, what in self._pairs():
            if (least := min(contrast(text, ground) for ground in grounds)) < READABLE:
                yield (
                    name,
                    f"{what} cannot be read: the contrast is {floor(least * 10) / 10} to 1, and"
                    f" must be {READABLE}.{self._advice(name)}",
                )

    def variables(self) -> dict[str, str]:
        """For the portal. Its dark mode gets tints of the same colours."""
        dark_wash = mixed(DARK_CARD, self.accent, 0.2)
        ground = max(dark_wash, DARK_SUNKEN, key=lambda each: contrast(each, BLACK))
        dark_accent = readable(mixed(self.accent, WHITE, 0.35), on=ground)
        stands_out = contrast(self.button, DARK_CARD) >= DISTINCT
        dark_button = self.button if stands_out else readable(self.button, on=DARK_SUNKEN)
        return {
            "page": f"light-dark({self.page}, #0f141b)",
            "sunken": f"light-dark({self.sunken}, {DARK_SUNKEN})",
            "line": f"light-dark({mixed(self.page, INK, 0.1)}, #2d3745)",
            "accent": f"light-dark({self.accent}, {dark_accent})",
            "accent-wash": f"light-dark({self.wash}, {dark_wash})",
            "button": f"light-dark({self.button}, {dark_button})",
            "on-button": f"light-dark({self.on_button}, {self.on_button if stands_out else BLACK})",
            "night": self.panel,
            "night-muted": readable(mixed(self.panel, WHITE, 0.78), on=self.panel),
            "night-accent": readable(mixed(self.accent, WHITE, 0.7), on=self.panel),
            "night-glow": "transparent",
        }

    def _pairs(self) -> list[tuple[str, str, list[str], str]]:
        return [
            ("page", MUTED, [self.sunken], "Grey text on this background"),
            ("accent", self.accent, [self.sunken, self.wash], "A link on the background"),
            ("on_button", self.on_button, [self.button], "This text on a button"),
            ("panel", WHITE, [self.panel], "White text on this panel"),
        ]

    def _advice(self, name: str) -> str:
        """The nearest colour that would do."""
        tries = (
            mixed(getattr(self, name), end, step / 50)
            for step in range(51)
            for end in (BLACK, WHITE)
        )
        fitting = (each for each in tries if replace(self, **{name: each})._suits(name))
        return f" {nearest} would do." if (nearest := next(fitting, None)) else ""

    def _suits(self, name: str) -> bool:
        [(text, grounds)] = [(x, on) for own, x, on, _ in self._pairs() if own == name]
        return all(contrast(text, ground) >= READABLE for ground in grounds)
