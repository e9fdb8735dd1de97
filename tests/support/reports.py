"""The reports, read as an outside program reads them."""

OCTOBER = {"from": "2026-10-01", "to": "2026-11-01"}
SEPTEMBER = {"from": "2026-09-01", "to": "2026-10-01"}


def report(api, name, period=OCTOBER):
    return api.get(f"/reports/{name}", period, expect=200).json()


def cells(report, *names):
    return [tuple(row[name] for name in names) for row in report["items"]]
