"""Prints what an installation says of its money and usage. `kestrel shell` runs it."""

import json
from hashlib import sha256

from django.test import Client
from django.utils import timezone

from kestrel.access.models import Scope
from kestrel.access.tokens import create_token

INVOICE = ["number", "kind", "contract", "from", "to", "issuedOn", "dueOn", "net", "vat", "total"]
LINE = ["kind", "from", "to", "quantity", "price", "amount", "vatRate"]
YEARS = {"from": "2025-01-01", "to": "2028-01-01", "resolution": "month"}

token = create_token(name="figures", scope=Scope.READ, eans=(), now=timezone.now())
client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})


def get(path, **parameters):
    answer = client.get(f"/api/v1{path}", parameters)
    assert answer.status_code == 200, answer.content
    return answer.json()


def digest(values):
    return f"{len(values)} with digest {sha256(json.dumps(values).encode()).hexdigest()[:16]}"


figures = {}
for customer in get("/customers", limit=1000)["items"]:
    figures[f"balance of {customer['id']}"] = get(f"/customers/{customer['id']}/balance")["balance"]
for contract in get("/contracts", limit=1000)["items"]:
    invoices = get("/invoices", contract=contract["id"], limit=1000)["items"]
    figures[f"invoices of {contract['id']}"] = digest(
        [
            [[each[key] for key in INVOICE], [[x[key] for key in LINE] for x in each["lines"]]]
            for each in invoices
        ]
    )
    usage = get(f"/connections/{contract['ean']}/usage", **YEARS)
    figures[f"usage of {contract['ean']}"] = [usage["usageUpTo"], usage["totals"]]
print(json.dumps(figures, indent=1, sort_keys=True))
