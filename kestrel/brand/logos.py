"""From an uploaded picture to a small PNG. Only its pixels are kept."""

from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

from django.core.files import File
from PIL import Image, ImageOps, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from kestrel.core import limits
from kestrel.core.refusals import Refusal

# Unlike `Image.open`, these say how large a picture is without warning of it.
READERS: list[Callable[[BytesIO], Image.Image]] = [
    PngImagePlugin.PngImageFile,
    JpegImagePlugin.JpegImageFile,
    WebPImagePlugin.WebPImageFile,
]
# At 300 dots an inch, this is the 60 by 15 mm that it gets on paper.
LARGEST = (720, 180)
LEAST_SIDE = 32
# Every PDF carries it.
MOST_BYTES = 24 * 1024


class BadLogo(Refusal):
    pass


class Picture(NamedTuple):
    png: bytes
    width: int
    height: int


def read_logo(file: "File[bytes]") -> Picture:
    limits.LOGO_BYTES.check(file.size)
    image = _decoded(file.read())
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    visible = ImageOps.invert(on_white.convert("L")).point(lambda darkness: darkness > 24)
    if not (box := visible.getbbox()):
        raise BadLogo("The logo cannot be seen on white, which mails and paper are.")
    # White parts of a logo count too, where it is cut out.
    is_cut_out = image.getchannel("A").getextrema() != (255, 255)
    image = image.crop(image.getchannel("A").getbbox() if is_cut_out else box)
    image.thumbnail(LARGEST, Image.Resampling.LANCZOS)
    if min(image.size) < LEAST_SIDE:
        raise BadLogo(
            f"The logo comes to {image.width} by {image.height} pixels, without its margins."
            f" It needs {LEAST_SIDE} each way."
        )
    return _small(image)


def _decoded(content: bytes) -> Image.Image:
    for reader in READERS:
        try:
            image = reader(BytesIO(content))
        except (OSError, SyntaxError, ValueError):
            continue
        limits.LOGO_PIXELS.check(image.width * image.height)
        try:
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        except (OSError, SyntaxError, ValueError, TypeError, EOFError):
            raise BadLogo("The picture is damaged. Save it again.") from None
        upright.info.clear()
        return upright
    raise BadLogo("The logo must be a PNG, JPEG or WebP. Export an SVG or a PDF as a PNG first.")


def _small(image: Image.Image) -> Picture:
    """A photograph gives up colours first, and then size."""
    for each in (image, image.quantize(256)):
        each.save(png := BytesIO(), "PNG")
        if png.tell() <= MOST_BYTES:
            return Picture(png.getvalue(), *image.size)
    return _small(ImageOps.scale(image, 0.85, Image.Resampling.LANCZOS))
