"""JSON as the API speaks it: exact decimals, and instants with the local offset."""

import json
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec
from django.http import HttpRequest
from django.utils import timezone
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from ninja.responses import NinjaJSONEncoder

from kestrel.core import limits
from kestrel.core.refusals import Refusal, TooLarge

_decoder = msgspec.json.Decoder(float_hook=Decimal)


class TooDeep(Refusal):
    pass


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """Decoded, a value takes up to fifty times its text, so they are counted first."""
        body = request.body
        limits.JSON_VALUES.check(body.count(b",") + 1, TooLarge)
        limits.JSON_NESTS.check(body.count(b"{") + body.count(b"["), TooLarge)
        try:
            return _decoder.decode(body)
        except RecursionError:
            raise TooDeep(str(limits.JSON_DEPTH)) from None


class JsonEncoder(NinjaJSONEncoder):
    def default(self, o: Any) -> Any:
        if isinstance(o, Decimal):
            return f"{o:f}"
        if isinstance(o, datetime):
            return timezone.localtime(o).isoformat()
        return super().default(o)


class JsonRenderer(JSONRenderer):
    encoder_class: type[json.JSONEncoder] = JsonEncoder
