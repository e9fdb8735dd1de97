"""Asking the ENTSO-E Transparency Platform for day-ahead prices."""

import io

import urllib3
from django.conf import settings

from apps.billing.market.a44 import DAY_AHEAD, NoPrices, eic_of, read_a44
from apps.billing.market.delivery import Prices
from kestrel.core.limits import XML_BYTES
from kestrel.core.periods import Period
from kestrel.core.refusals import Conflict
from kestrel.core.uploads import Upload
from kestrel.core.xml import parse_xml

TIMEOUT = urllib3.Timeout(connect=10, read=60)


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
    status, body = _get(query)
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


def _get(query: dict[str, str]) -> tuple[int, bytes]:
    try:
        with (
            urllib3.PoolManager(timeout=TIMEOUT, retries=False) as pool,
            pool.request(
                "GET", settings.KESTREL_ENTSOE_URL, fields=query, preload_content=False
            ) as response,
        ):
            return response.status, response.read(XML_BYTES.most + 1)
    except urllib3.exceptions.HTTPError as error:
        # Only its kind: the message may hold the address, and that holds the token.
        raise FetchFailed(f"ENTSO-E cannot be reached ({type(error).__name__}).") from None
