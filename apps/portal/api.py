from ninja import Router

router = Router(tags=["Usage"], by_alias=True)
