from ninja import Router

router = Router(tags=["Meter files"], by_alias=True)
