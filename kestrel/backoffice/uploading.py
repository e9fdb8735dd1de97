"""A form for files that take a while."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse_lazy


class FileInput(forms.FileInput):
    """It shows a progress bar while its form is sent."""

    class Media:
        js = ["backoffice/progress.js"]

    def __init__(self) -> None:
        super().__init__({"data-progress": reverse_lazy("admin:progress")})


class FilesInput(FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]
