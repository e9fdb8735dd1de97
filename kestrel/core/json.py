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

_decoder = msgspec.json.Decoder(float_hook=Decimal)


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return _decoder.decode(request.body)


class JsonEncoder(NinjaJSONEncoder):
    def default(self, o: Any) -> Any:
        if isinstance(o, Decimal):
            return f"{o:f}"
        if isinstance(o, datetime):
            return timezone.localtime(o).isoformat()
        return super().default(o)


class JsonRenderer(JSONRenderer):
    encoder_class: type[json.JSONEncoder] = JsonEncoder
