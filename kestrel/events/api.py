from ninja import Router

router = Router(tags=["Events"], by_alias=True)
