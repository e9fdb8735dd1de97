from ninja import Router

router = Router(tags=["Collection"], by_alias=True)
