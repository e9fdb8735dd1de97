import io
import random
import re
import struct
import zlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kestrel.brand.colours import contrast
from kestrel.brand.logos import read_logo
from kestrel.brand.models import Brand
from kestrel.brand.palette import DARK_CARD, Palette
from tests.support.brand import as_upload, logo, save_brand
from tests.support.portal import document

colours = st.binary(min_size=3, max_size=3).map(lambda each: f"#{each.hex()}")


def test_contrast_is_that_of_wcag():
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    assert contrast("#777777", "#ffffff") < 4.5 < contrast("#767676", "#ffffff")
    assert contrast("#ffffff", "#0000ff") == pytest.approx(8.59, abs=0.005)


@pytest.mark.parametrize(
    ("name", "colour"),
    [("accent", "#ffd21f"), ("on_button", "#fff"), ("panel", "#7fb2cc"), ("page", "#b0c4d0")],
)
def test_a_colour_that_cannot_be_read_is_refused_with_one_that_can(staff, name, colour):
    [error] = save_brand(staff, **{name: colour})[name]

    assert "cannot be read" in error
    assert not Brand.objects.exists()
    assert save_brand(staff, **{name: re.search(r"#\w{6}", error)[0]}) == {}


@given(accent=colours, button=colours, panel=colours)
def test_the_dark_mode_can_be_read_whatever_the_colours(accent, button, panel):
    on_button = max("#000000", "#ffffff", key=lambda each: contrast(each, button))
    palette = Palette(
        accent=accent, button=button, on_button=on_button, panel=panel, page="#ffffff"
    )
    dark = {name: re.findall(r"#\w{6}|$", x)[-2:][0] for name, x in palette.variables().items()}

    for text, ground in [
        ("accent", "sunken"),
        ("accent", "accent-wash"),
        ("on-button", "button"),
        ("night-muted", "night"),
        ("night-accent", "night"),
    ]:
        assert contrast(dark[text], dark[ground]) >= 4.5
    assert contrast(dark["button"], DARK_CARD) >= 3


def test_only_colours_and_web_addresses_are_taken(staff):
    wrong = {"accent": "red;}", "panel": "", "terms_url": "javascript:alert(1)"}

    assert save_brand(staff, **wrong).keys() == wrong.keys()
    assert save_brand(staff, accent=" 05A ") == {}
    assert Brand.objects.get().accent == "#0055aa"


def png_of_size(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 6, 0, 0, 0)
    whole = logo().read()
    return whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"<svg><script>alert(1)</script></svg>", "must be a PNG, JPEG or WebP"),
        (lambda: b"RIFF\0\0\0\0WEBPVP8 ", "must be a PNG, JPEG or WebP"),
        (lambda: logo().read()[:900], "damaged"),
        (lambda: logo().read() + bytes(2**21), "larger than 2 MB"),
        (lambda: png_of_size(60_000), "more than 16,000,000 pixels"),
        (lambda: as_upload(Image.new("RGB", (16, 16))).read(), "16 by 16 pixels"),
        (lambda: as_upload(Image.new("RGBA", (99, 99), "#fffe")).read(), "seen on white"),
    ],
)
def test_a_bad_logo_is_refused_with_its_cause(staff, content, cause):
    [error] = save_brand(staff, new_logo=SimpleUploadedFile("logo.png", content()))["new_logo"]

    assert cause in error


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "CMYK"), ("WEBP", "RGB"), ("PNG", "P")])
def test_a_photograph_becomes_a_small_png_with_nothing_but_its_pixels(kind, mode):
    noise = Image.frombytes("RGB", (800, 200), random.Random(1).randbytes(480_000))
    exif = Image.Exif()
    exif[315] = "A. Photographer"

    picture = read_logo(as_upload(noise.convert(mode), kind, exif=exif))

    assert len(picture.png) <= 24 * 1024
    assert b"Photographer" not in picture.png
    assert Image.open(io.BytesIO(picture.png)).size == (picture.width, picture.height)


@pytest.mark.parametrize("path", ["/login/", "/join/"])
def test_visitors_see_the_brand_under_the_same_strict_policy(staff, path):
    visitor = Client(headers={"Accept-Language": "nl"})
    policy = visitor.get(path, follow=True)["Content-Security-Policy"]
    save_brand(staff, name="Zon & <Co>", new_logo=logo(), logo_has_name="on")

    answer = visitor.get(path, follow=True)

    page = document(answer)
    assert answer["Content-Security-Policy"] == policy
    assert page.findtext(".//title").endswith("Zon & <Co>")
    assert "Kestrel" not in page.text_content()
    assert page.xpath("//a[@href='https://zonnig.example/privacy']/text()") == ["Privacyverklaring"]
    [image] = page.xpath("//header//img[@alt='Zon & <Co>']/@src")
    assert visitor.get(image).content.startswith(b"\x89PNG")
    icon, theme = page.xpath("//link[starts-with(@href, '/brand/')]/@href")
    assert ">Z</text>" in visitor.get(icon).text
    assert "--accent: light-dark(#0a5c8a," in visitor.get(theme).text

    save_brand(staff, accent="#123456")
    assert theme not in visitor.get(path, follow=True).text
    assert image in visitor.get(path, follow=True).text


def test_a_brand_can_be_taken_away_again_and_sent_mail_keeps_its_logo(staff):
    save_brand(staff, new_logo=logo())
    address = Brand.objects.get().logo_url

    staff.post("/admin/brand/brand/1/do/remove_logo/", {"_confirmed": 1})
    assert "<img" not in Client().get("/login/").text
    staff.post("/admin/brand/brand/1/delete/", {"post": "yes"})

    assert "Zonnig" not in Client().get("/login/").text
    assert Client().get(address).status_code == 200
