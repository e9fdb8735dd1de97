from collections.abc import Sequence

from django.utils import timezone

from apps.contracts.events import (
    AskMarketAboutMove,
    ContractCanceled,
    ContractEnded,
    ContractReopened,
    ContractSigned,
)
from apps.switching import events, operations, queries
from apps.switching.gateways import Gateway, gateway
from apps.switching.operations import leaving, moving, signing, signups
from kestrel.events.bus import Envelope, handles, outside_subscriber, subscriber


@outside_subscriber(
    "switching.gateway",
    to=[events.MarketRequestOpened, events.MarketPollDue],
    deadline_seconds=Gateway.DEADLINE.total_seconds(),
)
def call_gateway(
    event: events.MarketRequestOpened | events.MarketPollDue, envelope: Envelope
) -> None:
    """Hands the gateway each request that is still open, and has it fetch the market's messages."""
    if isinstance(event, events.MarketPollDue):
        gateway().fetch(now=timezone.now())
        return
    request = queries.market_request(event.request_id)
    if request.is_open and leaving.may_go_out(request, now=timezone.now()):
        gateway().send(request, now=timezone.now())


@handles(events.SignContracts)
def sign_contracts(command: events.SignContracts) -> dict[str, str]:
    signed = signing.sign_contracts(command.saga_id, now=timezone.now())
    return {"note": ", ".join(contract.pk for contract in signed)}


@handles(events.SettleEnding)
def settle_ending(command: events.SettleEnding) -> None:
    leaving.settle_ending(command.saga_id, now=timezone.now())


@handles(AskMarketAboutMove)
def ask_market_about_move(command: AskMarketAboutMove) -> None:
    moving.follow_move(command.saga_id, now=timezone.now())


# One at a time, so that no transaction holds several sagas' locks.
@subscriber(
    "switching.endings", to=[ContractEnded, ContractReopened, ContractCanceled], batch_size=1
)
def follow_endings(changes: Sequence[ContractEnded | ContractReopened | ContractCanceled]) -> None:
    """Asks the market to end supply, and takes back what no longer holds."""
    for change in changes:
        leaving.follow_endings(change.contract_id, now=timezone.now())
        if isinstance(change, ContractCanceled):
            signups.follow_cancellation(change.contract_id, now=timezone.now())


@subscriber("switching.early_notices", to=[ContractSigned])
def take_up_early_notices(signed: Sequence[ContractSigned]) -> None:
    """Applies losses and master data that came before their contract."""
    operations.take_up_notices({each.ean for each in signed}, now=timezone.now())
