from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.billing.sharing import operations, queries
from apps.billing.sharing.schemas import GroupChange, GroupForm, SharesForm
from apps.contracts.api.bodies import created, listed, one_or_many
from kestrel.core.paging import Page, Paging

router = Router(tags=["Energy sharing"], by_alias=True)

Groups = Annotated[GroupForm | list[GroupForm], one_or_many(GroupForm)]


@router.post("/sharing-groups", response={201: GroupForm | list[GroupForm]})
def add_groups(request: HttpRequest, body: Body[Groups]) -> Status[GroupForm | list[GroupForm]]:
    """One or an array; all or nothing."""
    groups = operations.add_groups(listed(body), today=timezone.localdate())
    return created(body, [GroupForm.of(each) for each in groups])


@router.get("/sharing-groups", response=Page[GroupForm])
def list_groups(request: HttpRequest, paging: Query[Paging]) -> Page[GroupForm]:
    return paging.page(queries.groups(), GroupForm.of)


@router.get("/sharing-groups/{id}", response=GroupForm)
def get_group(request: HttpRequest, id: str) -> GroupForm:
    return GroupForm.of(queries.group(id))


@router.patch("/sharing-groups/{id}", response=GroupForm)
def change_group(request: HttpRequest, id: str, body: GroupChange) -> GroupForm:
    """Where this changes days that are billed, the next bill run corrects them."""
    return GroupForm.of(operations.change_group(id, body, today=timezone.localdate()))


@router.post("/sharing-groups/{id}/shares", response=GroupForm)
def set_shares(request: HttpRequest, id: str, body: SharesForm) -> GroupForm:
    """From one day on, members join, get another share, or leave."""
    return GroupForm.of(operations.set_shares(id, body, today=timezone.localdate()))


@router.delete("/sharing-groups/{id}", response={204: None})
def remove_group(request: HttpRequest, id: str) -> Status[None]:
    """For one that was entered by mistake. To end a group, give it a `to`."""
    operations.remove_group(id)
    return Status(204, None)
