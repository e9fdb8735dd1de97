import gzip
import io

from django.contrib import admin
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from apps.metering.files.admin.files import ShowsReport
from apps.metering.p4 import operations
from apps.metering.p4.models import Question, Result, Trouble
from kestrel.core.modeladmin import ReadOnlyAdmin, button


@admin.register(Trouble)
class TroubleAdmin(ReadOnlyAdmin[Trouble]):
    list_display = fields = ("kind", "detail", "started_at", "ended_at")
    list_filter = ["kind"]
    ordering = ["-ended_at", "-started_at"]  # the present trouble first


class AnsweredFilter(admin.SimpleListFilter):
    title = parameter_name = "answered"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("yes", "Yes"), ("no", "Not yet")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Question]) -> QuerySet[Question]:
        return queryset.filter(due_at__isnull=self.value() == "yes") if self.value() else queryset


@admin.register(Question)
class QuestionAdmin(ReadOnlyAdmin[Question]):
    list_display = fields = ("ean", "day", "reason", "answered", "times_asked", "due_at")
    list_filter = [AnsweredFilter, "reason"]
    search_fields = ["ean__exact"]
    search_help_text = "A whole EAN"
    ordering = ["-id"]

    def answered(self, question: Question) -> str:
        return "Not yet" if question.due_at else "Yes"

    @button("Ask again", on="selection")
    def ask_again(self, request: HttpRequest, questions: QuerySet[Question]) -> str:
        """They go to the hub in the next round, also those that it has answered."""
        count = operations.ask_again(questions, now=timezone.now())
        return f"{count:,} will be asked within five minutes."


@admin.register(Result)
class ResultAdmin(ShowsReport, ReadOnlyAdmin[Result]):
    list_display = ["__str__", "collected_at", "state", "counts"]
    fields = ["collected_at", "state", "contents", "counts", "rejected_rows", "warned_of"]
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Result]:
        return super().get_queryset(request).defer("packed", "rejected", "warnings")

    def state(self, result: Result) -> str:
        return result.error or ("Read" if result.read_at else "Waits to be read")

    @button("Read again")
    def read_again(self, request: HttpRequest, result: Result) -> HttpResponse:
        """Stores what was not stored before. It undoes no later correction."""
        has_points = operations.read_result(result, now=timezone.now())
        if has_points:
            self.message_user(request, f"{result} has been read again.")
        return redirect(self._url("changelist"))

    @button("Download", permission="view")
    def download(self, request: HttpRequest, result: Result) -> FileResponse:
        file = io.BytesIO(gzip.decompress(result.packed))
        return FileResponse(file, as_attachment=True, filename=f"p4-result-{result.pk}.xml")

    @button("Give up", when=lambda result: bool(result.error) and not result.read_at)
    def give_up(self, request: HttpRequest, result: Result) -> str:
        """It no longer counts as trouble, and is deleted in time. Its days are asked for again."""
        operations.give_up_result(result, now=timezone.now())
        return f"{result} is given up."
