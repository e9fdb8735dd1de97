"""Drawing a document with Typst, from its layout, its words and the brand."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from threading import Lock
from typing import cast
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
        with _compiler(self.name, data, brand) as compiler:
            return cast(bytes, compiler.compile())

    def pictures(self, data: object, brand: Brand | None) -> list[bytes]:
        """A PNG of each page."""
        with _compiler(self.name, data, brand) as compiler:
            pages = compiler.compile(format="png", ppi=PICTURE_PPI)
        return pages if isinstance(pages, list) else [cast(bytes, pages)]

    def missing_fonts(self, data: object, brand: Brand | None) -> list[str]:
        """Typst would take another font without a word."""
        with _compiler(self.name, data, brand) as compiler:
            _, warnings = compiler.compile_with_warnings()
        return sorted({each.message for each in warnings if "font family" in each.message})


class _Desk:
    """A temporary folder with all layouts, pictures and logos. Typst reads nothing outside it."""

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
        self._compilers: dict[str, tuple[str, typst.Compiler]] = {}

    def compiler(self, name: str, brand: Brand | None) -> typst.Compiler:
        look = self._look(brand)
        if name not in self._compilers or self._compilers[name][0] != look:
            new = typst.Compiler(
                self.root / name, self.root, self.fonts, sys_inputs={"brand": look}
            )
            self._compilers[name] = look, new
        return self._compilers[name][1]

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
        if not (path := self.root / f"logo-{brand.logo_id}.png").exists():
            assert brand.logo
            path.with_suffix("").write_bytes(brand.logo.png)
            path.with_suffix("").rename(path)  # so that a full disk leaves no half logo
        return f"/{path.name}"


# By process too, or forked ones would draw each other's data.
_free_desks: defaultdict[tuple[Folder, int], list[_Desk]] = defaultdict(list)
_taking = Lock()


@contextmanager
def _compiler(name: str, data: object, brand: Brand | None) -> Iterator[typst.Compiler]:
    """On a desk of its own, so that the data is a file with the same name each time.

    Typst reuses the layout of text that it has just seen, unless its inputs have changed.
    """
    own = overrides()
    with _taking:
        desk = free.pop() if (free := _free_desks[own, os.getpid()]) else None
    # Many systems clear out temporary files that were not used for some days.
    if not desk or not (desk.root / name).exists():
        desk = _Desk(own)
    file = desk.root / ".data.json"
    try:
        file.write_text(json.dumps(data))
        yield desk.compiler(name, brand)
    except typst.TypstError as error:
        first = error.diagnostic.partition("\nerror: ")[0]  # The rest mostly follows from it.
        in_place = re.sub(rf"[^\s(]*{desk.root.name}", "documents", first)
        raise LayoutFailed(in_place.strip().removeprefix("error: ")) from None
    finally:
        file.unlink(missing_ok=True)
        free.append(desk)


@cache
def fonts(*, of_the_machine: bool, also_in: Path | None = None) -> typst.Fonts:
    """The machine's own supply the characters that ours lack."""
    folders = [font_source_sans_pro.font_directory, *filter(None, [also_in])]
    return typst.Fonts(include_system_fonts=of_the_machine, font_paths=folders)
