from ninja import Router

router = Router(tags=["Contracts"], by_alias=True)
