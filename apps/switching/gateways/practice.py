"""A market that answers at once, and makes everything up. The house number decides how."""

import zlib
from datetime import date, datetime

from django.utils import timezone
from stdnum import ean as gs1

from apps.contracts.models import Commodity, Connection, SharedGridFee
from apps.contracts.queries import connections_at, contracts_on
from apps.switching import operations
from apps.switching.gateways import Gateway
from apps.switching.models import MarketNotice, MarketRequest, Supply
from apps.switching.schemas import ConfirmationIn, MarketNoticeIn, RejectionIn
from kestrel.core.periods import add_months

REJECTED_NUMBER = "13"
LOST_NUMBER = "99"
CAPACITIES: dict[str, str] = {Commodity.ELECTRICITY: "3x25A", Commodity.GAS: "G4"}


class PracticeMarket(Gateway):
    name = "practice"
    is_practice = True
    polls = True

    def send(self, request: MarketRequest, *, now: datetime) -> None:
        known = Connection.objects.filter(pk=request.ean).first()
        place = request.place or known
        is_gain = request.kind in MarketRequest.GAINS and not request.reverses_id
        if is_gain and place and place.number == REJECTED_NUMBER and not _was_tried(request):
            reason = f"Practice market: number {REJECTED_NUMBER} is rejected the first time."
            operations.reject(request.pk, RejectionIn(code="P13", reason=reason), now=now)
            return
        answer = ConfirmationIn(dossier=f"PRACTICE-{request.pk}", on=self.day_for(request))
        if request.kind == MarketRequest.Kind.FIND_EAN:
            answer.ean = _ean_for(request)
        elif is_gain and not known:
            answer.capacity = CAPACITIES[request.commodity]
            fees = SharedGridFee.objects.filter(capacity=answer.capacity).first()
            answer.grid_operator = fees.grid_operator if fees else "Practice Grid"
            answer.meter = f"PRACTICE{request.ean[-8:]}"
        operations.confirm(request.pk, answer, now=now)

    def fetch(self, *, now: datetime) -> None:
        """Those who signed up at one house number go to a rival a month later."""
        today = timezone.localdate(now)
        signed_up = Supply.objects.filter(signup__number=LOST_NUMBER).values("contract")
        for contract in contracts_on(today).filter(pk__in=signed_up, market_notices=None):
            loss = MarketNoticeIn(
                kind=MarketNotice.Kind.LOSS,
                ean=contract.connection_id,
                dossier=f"PRACTICE-{contract.pk}",
                on=add_months(max(contract.starts_on, contract.signed_on), 1),
                reason="Practice market: a switch to another supplier",
            )
            operations.receive_notice(loss, now=now)

    def day_for(self, request: MarketRequest) -> date:
        return request.on


def _was_tried(request: MarketRequest) -> bool:
    return bool(request.supply and request.supply.requests.exclude(code="").exists())


def _ean_for(request: MarketRequest) -> str:
    """That of the connection which Kestrel knows there, or else the same one for each address."""
    place = request.place
    assert place
    there = connections_at(postcode=place.postcode, number=place.number)
    if known := there.filter(commodity=request.commodity).first():
        return known.ean
    house = f"{place.postcode}/{place.number}/{request.commodity}".replace(" ", "").upper()
    digits = f"8719999{zlib.crc32(house.encode()):010}"
    return digits + str(gs1.calc_check_digit(digits))
