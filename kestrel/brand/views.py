"""The brand's files. They come from this origin, so the content security policy need not bend."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from kestrel.brand.models import Brand, Logo
from kestrel.brand.queries import current_brand

# Each has an address that changes with its content.
FOR_GOOD = {"Cache-Control": "public, max-age=31536000, immutable"}


@require_safe
def logo(request: HttpRequest, digest: str) -> HttpResponse:
    return HttpResponse(get_object_or_404(Logo, pk=digest).png, "image/png", headers=FOR_GOOD)


@require_safe
def theme(request: HttpRequest) -> HttpResponse:
    lines = [f"  --{name}: {value};\n" for name, value in _brand().palette.variables().items()]
    return HttpResponse(f":root {{\n{''.join(lines)}}}\n", "text/css", headers=FOR_GOOD)


@require_safe
def icon(request: HttpRequest) -> HttpResponse:
    """For the browser's tab, where a wide logo cannot be made out."""
    brand = _brand()
    if brand.logo_id and brand.logo_width < 1.5 * brand.logo_height:
        return redirect(brand.logo_url)
    initial = render_to_string("brand/icon.svg", {"brand": brand})
    return HttpResponse(initial, "image/svg+xml", headers=FOR_GOOD)


def _brand() -> Brand:
    if not (brand := current_brand()):
        raise Http404
    return brand
