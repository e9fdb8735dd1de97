"""A file that someone hands in: as a request's body, as a form's field or by its path."""

import hashlib
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from kestrel.core.limits import FILE_BYTES, MB
from kestrel.core.refusals import Refusal

_BYTES = {"type": "string", "format": "binary"}

# For a route's `openapi_extra`, since a view that reads its own body declares none.
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"file": _BYTES}, "required": ["file"]}
            },
            "application/octet-stream": {"schema": _BYTES},
        },
    }
}


class NoFile(Refusal):
    pass


@dataclass(frozen=True)
class Upload:
    """Never empty and never past the limit. It may be larger than memory, so read it in parts."""

    name: str
    file: IO[bytes]

    def __post_init__(self) -> None:
        FILE_BYTES.check(self.size)
        if not self.size:
            raise NoFile("The file is empty.")

    @classmethod
    def from_form(cls, field: UploadedFile) -> "Upload":
        assert field.file
        return cls(field.name or "", field.file)

    @property
    def size(self) -> int:
        return self.file.seek(0, os.SEEK_END)

    def rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    def reader(self) -> IO[bytes]:
        """Reads from the start, at a position of its own. Closing it leaves the file open."""
        return io.BufferedReader(_Cursor(self.file))

    def sha256(self) -> str:
        digest, file = hashlib.sha256(), self.rewound()
        while chunk := file.read(MB):
            digest.update(chunk)
        return digest.hexdigest()


class _Cursor(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self.file.seek(self.position)
        chunk = self.file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self.position += len(chunk)
        return len(chunk)


@contextmanager
def upload_of(request: HttpRequest) -> Iterator[Upload]:
    with uploads_of(request) as uploads:
        if len(uploads) > 1:
            raise NoFile("Send one file at a time.")
        yield uploads[0]


@contextmanager
def uploads_of(request: HttpRequest) -> Iterator[list[Upload]]:
    """The multipart fields `file`, or else the body itself, whatever type it claims to have."""
    FILE_BYTES.check(declared_size(request))
    if request.content_type == "multipart/form-data":
        files = request.FILES.getlist("file")
        if not files:
            raise NoFile("Send the file as the form field `file`, or as the body itself.")
        yield [Upload.from_form(file) for file in files]
        return
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(request, spool, MB)  # Django reads no more than was declared
        yield [Upload("", spool)]


@contextmanager
def upload_at(path: Path) -> Iterator[Upload]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise NoFile(f"{path} cannot be read: {error.strerror}.") from None
    with file:
        if not file.seekable():
            raise NoFile(f"{path} is a pipe. Save it as a file first.")
        yield Upload(os.fsencode(path.name).decode(errors="replace"), file)


def count_in(file: IO[bytes], *marks: bytes) -> list[int]:
    """How often each occurs in the rest of the file: a measure that needs no parsing."""
    counts, overlap, before = [0] * len(marks), max(map(len, marks)) - 1, b""
    while chunk := file.read(MB):
        text = before + chunk
        counts = [n + text.count(m) - before.count(m) for n, m in zip(counts, marks, strict=True)]
        before = text[len(text) - overlap :]
    return counts


def declared_size(request: HttpRequest) -> int:
    declared = request.META.get("CONTENT_LENGTH", "")
    return int(declared) if str(declared).isdecimal() else 0
