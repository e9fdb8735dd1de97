"""QR codes at error level M, black on white, with their quiet zone."""

from io import BytesIO

import numpy as np
import zxingcpp
from numpy.typing import NDArray
from PIL import Image

PIXELS = 6


def svg(text: str) -> str:
    """Without a size of its own, and fit to be a part of a page."""
    light = _modules(text)
    size, runs = len(light), np.argwhere(np.diff(light, prepend=True)).reshape(-1, 4).tolist()
    path = "".join([f"M{start} {row}.5H{end}" for row, start, _, end in runs])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size} {size}">'
        f'<path fill="#fff" d="M0 0H{size}V{size}H0z"/><path stroke="#000" d="{path}"/></svg>'
    )


def png(text: str) -> bytes:
    pixels = _modules(text).repeat(PIXELS, axis=0).repeat(PIXELS, axis=1)
    Image.fromarray(pixels).save(file := BytesIO(), "png")
    return file.getvalue()


def _modules(text: str) -> NDArray[np.bool_]:
    symbol = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode, ec_level="M")
    return np.asarray(symbol.to_image()) > 0
