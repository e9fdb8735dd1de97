"""A market gateway."""

import json
import os
from datetime import datetime
from pathlib import Path

from kestrel import sdk


class Outbox(sdk.Gateway):
    """Leaves each request as a file for a service provider. Staff enter the answers."""

    name = "outbox"
    by_hand = True

    def send(self, request: sdk.MarketRequest, *, now: datetime) -> None:
        asked = {"kind": request.kind, "ean": request.ean, "on": str(request.on)}
        file = Path(os.environ["EXAMPLE_OUTBOX"]) / f"{request.pk}.json"
        try:
            file.write_text(json.dumps(asked), "utf-8")
        except OSError as error:
            raise sdk.Unavailable(f"The outbox is away: {error}") from error
