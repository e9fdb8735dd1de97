"""Zip files, workbooks among them, which are measured before anything is unpacked."""

import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from kestrel.core import limits
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload, count_in

# `zipfile` raises a RuntimeError for a password, and a ValueError for a wrong name or offset.
DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
DIRECTORY_ENTRY = b"PK\x01\x02"


class BadZip(Refusal):
    pass


def is_zip(upload: Upload) -> bool:
    return upload.rewound().read(4) == b"PK\x03\x04"


def open_zip(upload: Upload) -> ZipFile:
    """Within the limits: `zipfile` unpacks no more of a part than the size that it claims."""
    limits.ZIP_FILES.check(sum(count_in(upload.rewound(), DIRECTORY_ENTRY)))
    archive = ZipFile(upload.rewound())
    parts = archive.infolist()
    limits.ZIP_BYTES.check(sum(part.file_size for part in parts))
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
        raise BadZipFile("it is not compressed the usual way, with Deflate")  # others have no bound
    if any(not 0 <= part.header_offset < upload.size for part in parts):
        raise BadZipFile("its directory is damaged")
    return archive


def files_in(upload: Upload) -> Iterator[Upload]:
    """A zip's files by name, or else the upload itself. Each is open until the next is asked for.

    Folders, empty files and the hidden files of a Mac are left out. A zip inside stays packed.
    """
    if not is_zip(upload):
        yield upload
        return
    try:
        with open_zip(upload) as archive:
            for part in sorted(filter(_counts, archive.infolist()), key=lambda each: each.filename):
                with archive.open(part) as packed, tempfile.TemporaryFile() as file:
                    shutil.copyfileobj(packed, file)
                    yield Upload(part.filename, file)
    except DAMAGE as error:
        cause = "it has a password" if "encrypted" in str(error) else error
        raise BadZip(f"The zip cannot be read ({cause}). Unpack it, and send its files.") from None


def _counts(part: ZipInfo) -> bool:
    return part.file_size > 0 and not PurePosixPath(part.filename).name.startswith(".")
