from ninja import Router

router = Router(tags=["Market prices"], by_alias=True)
