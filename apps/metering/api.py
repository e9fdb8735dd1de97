from ninja import Router

router = Router(tags=["Readings"], by_alias=True)
