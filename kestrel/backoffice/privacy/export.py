"""All that is stored about one customer, as a ZIP file."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.contrib.auth.models import User
from django.db.models import ForeignObjectRel, Model, QuerySet
from django.http import FileResponse
from django.utils.text import get_valid_filename

from apps.billing.documents.queries import invoice_pdf, ubl_file
from apps.billing.models import StoredPdf, StoredUbl
from apps.contracts.models import Connection, Contract, Customer
from apps.metering.files.queries import Export
from apps.metering.models import Point
from apps.portal.models import Agreement
from apps.switching.queries import signups_about
from kestrel.backoffice.models import ComparedBill
from kestrel.backoffice.timeline import staff_changes_to
from kestrel.core.periods import DAY, Period
from kestrel.core.spreadsheets import csv_lines
from kestrel.mail.models import Mail


def write_export(customer: Customer, file: IO[bytes], *, today: date) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("data.json", msgspec.json.format(msgspec.json.encode(_tables(customer))))
        for invoice in customer.invoices.all():
            name = get_valid_filename(str(invoice))
            archive.writestr(f"invoices/{name}.pdf", invoice_pdf(invoice))
            archive.writestr(f"invoices/{name}.xml", ubl_file(invoice).content)
        for agreement in customer.agreements.all():
            archive.writestr(f"contracts/{agreement}.pdf", agreement.file.content)
        for name, export in _usage(customer, today):
            with io.TextIOWrapper(archive.open(name, "w"), "utf-8", newline="") as table:
                table.writelines(csv_lines(export.header, export.rows()))


def export_download(customer: Customer, *, today: date) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_export(customer, file, today=today)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"customer-{customer.pk}.zip")


def _tables(customer: Customer) -> dict[str, list[Any]]:
    mail = Mail.objects.filter(customer_id=customer.pk, confidential=False)
    own = Contract.of_any_status.filter(customer=customer).values("pk")
    return _rows_under(Customer.objects.filter(pk=customer.pk)) | {
        "connections": [
            *Connection.objects.filter(contracts__customer=customer).distinct().values()
        ],
        "login": [
            *User.objects.filter(customer=customer).values("email", "date_joined", "last_login")
        ],
        "mail": [*mail.values("to", "subject", "body", "status", "created_at")],
        "shadow runs": [*ComparedBill.objects.filter(contract__in=own).values()],
        "sign-ups without a contract": [*signups_about(customer).filter(customer=None).values()],
        "staff changes": [*staff_changes_to(customer).values("action_time", "change_message")],
    }


def _rows_under(start: QuerySet[Any]) -> dict[str, list[Any]]:
    """These rows, those that point at them, and so on: a new table is in the export by itself."""
    found: defaultdict[type[Model], dict[Any, Any]] = defaultdict(dict)
    waiting = [start]
    while waiting:
        rows = waiting.pop()
        model, known = rows.model, found[rows.model]
        columns = [field.attname for field in model._meta.concrete_fields]
        if new := [row for row in rows if row.pk not in known]:
            known |= {row.pk: {name: getattr(row, name) for name in columns} for row in new}
            waiting += [
                link.related_model._base_manager.filter(**{f"{link.field.name}__in": new})  # type: ignore[union-attr]
                for link in model._meta.get_fields(include_hidden=True)
                if isinstance(link, ForeignObjectRel)
                and not link.many_to_many
                and link.related_model
                not in (StoredPdf, StoredUbl, Agreement)  # files of their own
            ]
    return {model._meta.label_lower: [*rows.values()] for model, rows in found.items() if rows}


def _usage(customer: Customer, today: date) -> Iterator[tuple[str, Export]]:
    """Of their own contracts' days; the other days are another occupant's."""
    begun = Contract.objects.filter(customer=customer, starts_on__lte=today)
    for contract in begun.filter(connection__ean__in=Point.objects.values("ean")):
        days = Period(contract.starts_on, min(contract.ends_on or date.max, today + DAY))
        for content in ("intervals", "registers"):
            name = f"usage/{get_valid_filename(f'{contract}-{content}')}.csv"
            yield name, Export([contract.connection_id], days, content)
