from collections.abc import Iterator

from apps.switching.models import Reconciliation
from kestrel.core.paging import in_pages
from kestrel.core.refusals import NotFound


class NoSuchReconciliation(NotFound):
    pass


def reconciliation(run_id: int) -> Reconciliation:
    if run := Reconciliation.objects.filter(pk=run_id).first():
        return run
    raise NoSuchReconciliation(f"There is no reconciliation {run_id}.")


def differences_table(run: Reconciliation) -> tuple[list[str], Iterator[list[object]]]:
    header = ["kind", "ean", "contract", "row", "detail"]
    rows = in_pages(run.differences.all())
    return header, ([getattr(each, name) for name in header] for each in rows)
