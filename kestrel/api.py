"""The root of /api/v1, which gathers every app's routes."""

from kestrel.access.auth import TokenAuth
from kestrel.core import problems
from kestrel.core.json import JsonParser, JsonRenderer

api = problems.Api(
    title="Kestrel",
    version="1",
    description="Meter readings in, invoices out. Errors are RFC 9457 problem documents.",
    urls_namespace="api",
    auth=TokenAuth(),
    parser=JsonParser(),
    renderer=JsonRenderer(),
)
problems.answer_errors_of(api)

for app in [
    "apps.metering",
    "apps.metering.files",
    "apps.portal",
    "apps.contracts",
    "apps.switching",
    "apps.billing",
    "apps.billing.market",
    "apps.billing.sharing",
    "apps.billing.fuel_mix",
    "apps.billing.ledger",
    "apps.billing.collection",
    "apps.desk",
    "apps.billing.reports",
    "kestrel.backoffice.takeover",
    "kestrel.backoffice.readiness",
    "kestrel.backoffice.comparison",
    "kestrel.backoffice.closing",
    "kestrel.backoffice.privacy",
    "kestrel.events",
]:
    api.add_router("", f"{app}.api.router")
