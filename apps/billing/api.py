from ninja import Router

router = Router(tags=["Billing"], by_alias=True)
