from collections.abc import Iterable

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header


def download(filename: str, content: bytes | str, content_type: str) -> HttpResponse:
    """A file for the browser to save."""
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(content, content_type, headers=headers)


def streamed_download(
    filename: str, pieces: Iterable[str], content_type: str
) -> StreamingHttpResponse:
    """The same, made as the client takes it."""
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(pieces, content_type, headers=headers)
