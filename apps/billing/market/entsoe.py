"""Asking the ENTSO-E Transparency Platform for day-ahead prices."""

import io
from urllib.parse import urlencode

from django.conf import settings

from apps.billing.market.a44 import DAY_AHEAD, NoPrices, eic_of, read_a44
from apps.billing.market.delivery import Prices
from kestrel.core import http
from kestrel.core.limits import XML_BYTES
from kestrel.core.periods import Period
from kestrel.core.refusals import Conflict
from kestrel.core.uploads import Upload
from kestrel.core.xml import parse_xml


class FetchFailed(Conflict):
    pass


def download_prices(period: Period) -> Prices:
    """Empty when nothing is published yet. An answer holds 100 series at most, a day each."""
    if not settings.KESTREL_ENTSOE_TOKEN:
        raise FetchFailed("Set KESTREL_ENTSOE_TOKEN to fetch prices.")
    zone = settings.KESTREL_PRICE_ZONE
    query = {
        "documentType": "A44",
        "in_Domain": eic_of(zone),
        "out_Domain": eic_of(zone),
        "contract_MarketAgreement.type": DAY_AHEAD,
        "periodStart": f"{period.starts_at:%Y%m%d%H%M}",
        "periodEnd": f"{period.ends_at:%Y%m%d%H%M}",
        "securityToken": settings.KESTREL_ENTSOE_TOKEN,
    }
    status, _, body = _get(query)
    if status == 401:
        raise FetchFailed("ENTSO-E does not accept KESTREL_ENTSOE_TOKEN.")
    if status not in (200, 400):  # a 400 carries a document with the reason
        raise FetchFailed(f"ENTSO-E answered with status {status}.")
    try:
        return read_a44(parse_xml(Upload("", io.BytesIO(body))), zone=zone)
    except NoPrices as refusal:
        if "No matching data" in str(refusal):
            return {}
        raise


def _get(query: dict[str, str]) -> http.Answer:
    url = f"{settings.KESTREL_ENTSOE_URL}?{urlencode(query)}"
    seconds = settings.KESTREL_ENTSOE_TIMEOUT_SECONDS
    try:
        return http.request("GET", url, seconds=seconds, read=XML_BYTES.most + 1)
    except (http.Unreachable, http.NoAnswer) as error:
        raise FetchFailed(f"ENTSO-E at {error}") from error
