"""The demo's brand: Kestrel's own bird and colours, set as a supplier would set theirs."""

from pathlib import Path

import typst
from django.contrib.staticfiles import finders
from django.core.files.base import ContentFile

from kestrel.brand.logos import read_logo
from kestrel.brand.models import Brand
from kestrel.brand.operations import set_brand

AS_A_PICTURE = b"""
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#image(bytes(sys.inputs.svg), width: 90pt)
"""


def set_up_brand(name: str) -> None:
    svg = Path(str(finders.find("portal/logo.svg"))).read_text("utf-8")
    png = typst.compile(
        AS_A_PICTURE, format="png", sys_inputs={"svg": svg}, ignore_system_fonts=True
    )
    links = {f"{page}_url": f"https://example.com/{page}" for page in ("terms", "privacy")}
    set_brand(Brand(name=name, **links), logo=read_logo(ContentFile(png)))
