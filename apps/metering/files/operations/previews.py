"""Showing staff what a file would do, before they let it."""

import gzip
import io
import shutil
import tempfile
from datetime import datetime, timedelta

from apps.metering.files.models import MeterFile
from apps.metering.files.operations.importing import import_file
from apps.metering.files.report import Report
from kestrel.core.refusals import Conflict
from kestrel.core.uploads import Upload

KEPT_FOR = timedelta(days=1)


class AlreadyImported(Conflict):
    pass


def preview_file(upload: Upload, *, ean: str = "", now: datetime) -> MeterFile:
    """Stores no readings. The file waits in the database, where every web process can find it."""
    report = import_file(upload, ean=ean, now=now, dry_run=True)
    MeterFile.objects.filter(imported_at=None, uploaded_at__lt=now - KEPT_FOR).delete()
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1) as packer:
        shutil.copyfileobj(upload.rewound(), packer)
    return MeterFile.objects.create(
        name=upload.name,
        sha256=upload.sha256(),
        ean=ean,
        uploaded_at=now,
        waiting=packed.getvalue(),
        **report.summary,
    )


def accept_preview(preview: MeterFile, *, now: datetime) -> Report:
    """The import gets a record of its own, and the preview goes."""
    if preview.waiting is None:
        raise AlreadyImported(f"{preview} has been imported already.")
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(gzip.GzipFile(fileobj=io.BytesIO(preview.waiting)), file)
        report = import_file(Upload(preview.name, file), ean=preview.ean, now=now)
    MeterFile.objects.filter(pk=preview.pk).delete()
    return report
