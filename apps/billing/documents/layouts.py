"""Drawing a document with Typst, from its layout, its words and the brand."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from threading import Lock, get_native_id, local
from typing import Any, cast
from weakref import finalize

import font_source_sans_pro
import typst

from kestrel.brand.models import Brand
from kestrel.core.override_folder import Folder, overrides
from kestrel.overrides.originals import originals

PICTURE_PPI = 110


class LayoutFailed(Exception):
    pass


@dataclass(frozen=True)
class Layout:
    """A file in an app's `documents`, unless the override folder has one of that name.

    It draws in the active language.
    """

    name: str

    @property
    def source(self) -> str:
        return f"documents/{self.name}"

    def pdf(self, data: object, brand: Brand | None) -> bytes:
        return cast(bytes, _desk_with(self.name).draw(self.name, data, brand))

    def pictures(self, data: object, brand: Brand | None) -> list[bytes]:
        """A PNG of each page."""
        pages = _desk_with(self.name).draw(self.name, data, brand, format="png", ppi=PICTURE_PPI)
        return pages if isinstance(pages, list) else [pages]

    def missing_fonts(self, data: object, brand: Brand | None) -> list[str]:
        """Typst would take another font without a word."""
        return _desk_with(self.name).missing_fonts(self.name, data, brand)


class _Desk:
    """One temporary folder with all layouts, pictures and logos. Typst reads nothing outside it."""

    def __init__(self, own: Folder) -> None:
        self.root = Path(mkdtemp(prefix="kestrel-layouts-"))
        finalize(self, rmtree, self.root, ignore_errors=True)
        kept = {k: v for k, v in originals().items() if k.startswith("documents/")}
        files = {path.name: path.read_bytes() for path in kept.values()} | own.under("documents")
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content)
        has_fonts = any(name.lower().endswith((".ttf", ".otf")) for name in files)
        self.fonts = fonts(of_the_machine=True, also_in=self.root if has_fonts else None)
        self._compilers = local()  # one serves one thread at a time

    def draw(self, name: str, data: object, brand: Brand | None, **options: Any) -> Any:
        try:
            with self._compiler(name, data, brand) as compiler:
                return compiler.compile(**options)
        except typst.TypstError as error:
            first = error.diagnostic.partition("\nerror: ")[0]  # The rest mostly follows from it.
            in_place = re.sub(rf"[^\s(]*{self.root.name}", "documents", first)
            raise LayoutFailed(in_place.strip().removeprefix("error: ")) from None

    def missing_fonts(self, name: str, data: object, brand: Brand | None) -> list[str]:
        with self._compiler(name, data, brand) as compiler:
            _, warnings = compiler.compile_with_warnings()
        return sorted({each.message for each in warnings if "font family" in each.message})

    @contextmanager
    def _compiler(self, name: str, data: object, brand: Brand | None) -> Iterator[typst.Compiler]:
        """The data goes by a file, since Typst reuses no layout once its inputs have changed."""
        file = self.root / f"data-{get_native_id()}.json"
        inputs = {"data": f"/{file.name}", "brand": self._look(brand)}
        compiler, made_with = vars(self._compilers).get(name, (None, None))
        if made_with != inputs:
            compiler = typst.Compiler(self.root / name, self.root, self.fonts, sys_inputs=inputs)
            setattr(self._compilers, name, (compiler, inputs))
        try:
            file.write_text(json.dumps(data))
            yield compiler
        finally:
            file.unlink(missing_ok=True)

    def _look(self, brand: Brand | None) -> str:
        look = brand and {
            "name": brand.name,
            "logo": self._logo(brand),
            "logo_ratio": brand.logo_width / (brand.logo_height or 1),
            "shows_name": brand.shows_name,
            "links": brand.links,
            "colours": vars(brand.palette) | {"wash": brand.palette.wash},
        }
        return json.dumps(look)

    def _logo(self, brand: Brand) -> str | None:
        if not brand.logo_id:
            return None
        with _arranging:
            if not (path := self.root / f"logo-{brand.logo_id}.png").exists():
                assert brand.logo
                path.with_suffix("").write_bytes(brand.logo.png)
                path.with_suffix("").rename(path)  # so that a full disk leaves no half logo
        return f"/{path.name}"


_desks: dict[Folder, _Desk] = {}
_arranging = Lock()


def _desk_with(name: str) -> _Desk:
    """Many systems clear out temporary files that were not used for some days."""
    with _arranging:
        own = overrides()
        if own not in _desks or not (_desks[own].root / name).exists():
            _desks[own] = _Desk(own)
        return _desks[own]


@cache
def fonts(*, of_the_machine: bool, also_in: Path | None = None) -> typst.Fonts:
    """The machine's own supply the characters that ours lack."""
    folders = [font_source_sans_pro.font_directory, *filter(None, [also_in])]
    return typst.Fonts(include_system_fonts=of_the_machine, font_paths=folders)
