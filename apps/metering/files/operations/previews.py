"""Showing staff what a file would do, before they let it."""

import gzip
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from apps.metering.files.contents import contents_of
from apps.metering.files.layouts import MeterLayout
from apps.metering.files.models import MeterFile, SavedLayout
from apps.metering.files.operations.importing import check_ean, import_file
from apps.metering.files.operations.layouts import save_layout
from apps.metering.files.outline import Outline
from apps.metering.files.report import Report
from apps.metering.files.schemas import LayoutForm
from kestrel.core.refusals import Conflict, Refusal
from kestrel.core.tables import sample_of
from kestrel.core.uploads import Upload

KEPT_FOR = timedelta(days=1)


class AlreadyImported(Conflict):
    pass


def preview_file(upload: Upload, *, ean: str = "", now: datetime, layout: str = "") -> MeterFile:
    """Stores no readings. The file waits in the database, where every web process can find it."""
    report = import_file(upload, ean=ean, layout=layout, now=now, dry_run=True)
    return _keep(upload, now, ean=ean, is_layout_chosen=bool(layout), **report.summary)


def keep_to_describe(upload: Upload, *, ean: str = "", now: datetime) -> MeterFile:
    """A table that no layout matches waits likewise."""
    sample_of(upload)
    return _keep(upload, now, ean=ean)


def try_layout(upload: Upload, form: LayoutForm, *, ean: str, now: datetime) -> Outline:
    """What a layout that is not saved would make of the file."""
    check_ean(ean)
    outline = Outline(Report())
    with contents_of(
        upload, outline.report, ean=ean, now=now, layout=MeterLayout.of(form)
    ) as found:
        outline.take(found.readings)
    return outline


def describe_file(preview: MeterFile, form: LayoutForm, *, ean: str, now: datetime) -> SavedLayout:
    """Saves the layout, and previews the file by it. A dry run holds no transaction open."""
    with waiting_file(preview) as upload:
        saved = save_layout(form, now=now)
        try:
            report = import_file(upload, ean=ean, layout=form.name, now=now, dry_run=True)
        except Refusal:
            saved.delete()
            raise
    MeterFile.objects.filter(pk=preview.pk).update(ean=ean, is_layout_chosen=True, **report.summary)
    return saved


def accept_preview(preview: MeterFile, *, now: datetime) -> Report:
    """The import gets a record of its own, and the preview goes."""
    layout = preview.layout if preview.is_layout_chosen else ""
    with waiting_file(preview) as upload:
        report = import_file(upload, ean=preview.ean, layout=layout, now=now)
    MeterFile.objects.filter(pk=preview.pk).delete()
    return report


@contextmanager
def waiting_file(preview: MeterFile) -> Iterator[Upload]:
    if preview.waiting is None:
        raise AlreadyImported(f"{preview} has been imported already.")
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(gzip.GzipFile(fileobj=io.BytesIO(preview.waiting)), file)
        yield Upload(preview.name, file)


def _keep(upload: Upload, now: datetime, **fields: Any) -> MeterFile:
    MeterFile.objects.filter(imported_at=None, uploaded_at__lt=now - KEPT_FOR).delete()
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1) as packer:
        shutil.copyfileobj(upload.rewound(), packer)
    return MeterFile.objects.create(
        name=upload.name,
        sha256=upload.sha256(),
        uploaded_at=now,
        waiting=packed.getvalue(),
        **fields,
    )
