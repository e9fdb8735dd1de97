from django.utils import timezone

from apps.contracts import events
from apps.contracts.operations import move_steps, prices
from kestrel.events.bus import handles


@handles(events.EndOldContract)
def end_old_contract(command: events.EndOldContract) -> None:
    move_steps.end_old_contracts(command.saga_id, now=timezone.now())


@handles(events.ReopenOldContract)
def reopen_old_contract(command: events.ReopenOldContract) -> dict[str, str]:
    return {"note": move_steps.reopen_old_contracts(command.saga_id, now=timezone.now())}


@handles(events.StartNewContract)
def start_new_contract(command: events.StartNewContract) -> None:
    move_steps.start_new_contracts(command.saga_id, now=timezone.now())


@handles(events.CancelNewContract)
def cancel_new_contract(command: events.CancelNewContract) -> None:
    move_steps.cancel_new_contracts(command.saga_id, now=timezone.now())


@handles(events.SendPriceNotices)
def send_price_notices(command: events.SendPriceNotices) -> None:
    prices.send_price_notices(command)


@handles(events.SendPriceWithdrawals)
def send_price_withdrawals(command: events.SendPriceWithdrawals) -> None:
    prices.send_price_withdrawals(command)
