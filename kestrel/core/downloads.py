from django.http import HttpResponse
from django.utils.http import content_disposition_header


def download(filename: str, content: bytes | str, content_type: str) -> HttpResponse:
    """A file for the browser to save."""
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(content, content_type, headers=headers)
