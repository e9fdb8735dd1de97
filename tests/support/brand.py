"""Setting a brand as staff do, and an override folder as an operator does."""

import io

import pytest
from django.core import checks
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, ImageDraw

from kestrel.brand.models import Brand
from kestrel.core.starting import AT_START
from kestrel.overrides.translations import install
from tests.support.forms import OpenForm

BRAND = {
    "name": "Zonnig",
    "accent": "#0a5c8a",
    "button": "#ffd21f",
    "on_button": "#10222e",
    "panel": "#0c3b54",
    "page": "#f2f7fa",
    "terms_url": "https://zonnig.example/voorwaarden",
    "privacy_url": "https://zonnig.example/privacy",
}


def as_upload(image, kind="PNG", **options):
    image.save(content := io.BytesIO(), kind, **options)
    return SimpleUploadedFile(f"logo.{kind.lower()}", content.getvalue())


def logo(text="zonnig"):
    image = Image.new("RGBA", (1200, 400))
    draw = ImageDraw.Draw(image)
    draw.ellipse((40, 80, 280, 320), fill="#ffd21f")
    draw.text((310, 50), text, font_size=230, fill="#0c3b54", stroke_width=4)
    return as_upload(image)


def save_brand(staff, **changes):
    """Returns the errors on the page."""
    page = "1/change" if Brand.objects.exists() else "add"
    answer = OpenForm(staff, f"/admin/brand/brand/{page}/").send(**BRAND | changes)
    return {} if answer.status_code == 302 else answer.context["adminform"].form.errors


@pytest.fixture
def override(settings, tmp_path_factory):
    """Call it with the files, as at a start. It returns what `kestrel check` says of them."""

    def start_with(files):
        folder = tmp_path_factory.mktemp("overrides")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        settings.KESTREL_OVERRIDES = folder
        # Django forgets its templates and catalogs when these are set.
        settings.TEMPLATES, settings.LOCALE_PATHS = settings.TEMPLATES, settings.LOCALE_PATHS
        install()
        return [each.msg for each in checks.run_checks(tags=[AT_START])]

    return start_with
