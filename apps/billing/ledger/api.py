from ninja import Router

router = Router(tags=["Ledger"], by_alias=True)
