"""The form in which staff say which column is what. It then asks what the file leaves open."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.conf import settings
from django.http import QueryDict

from apps.metering.files.admin.layouts import InvalidLayout, layout_form
from apps.metering.files.schemas import RATES, VALUES, LayoutForm, zones
from kestrel.core.tables import Sample, keyword

Choices = Sequence[tuple[str, Any]]

MOST_WORDS = 20
AMOUNTS = {
    "import": "Import",
    "export": "Export",
    "import_normal": "Import, normal",
    "import_off_peak": "Import, off-peak",
    "export_normal": "Export, normal",
    "export_off_peak": "Export, off-peak",
    "m3": "Gas",
}
# Each is our name, after the kind of layout if it belongs to one.
COLUMNS: Choices = [
    ("", "Not read"),
    ("When", [
        ("intervals.interval_start", "Start of the interval"),
        ("intervals.interval_end", "End of the interval"),
        ("registers.read_at", "Moment of the meter reading"),
        ("intervals.start_time", "Time of day of the start"),
        ("intervals.end_time", "Time of day of the end"),
        ("registers.read_time", "Time of day of the meter reading"),
    ]),
    ("Use in the interval", [
        *((f"intervals.{name}", f"Use: {text.lower()}") for name, text in AMOUNTS.items()),
        ("intervals.net", "Use: import less export"),
        ("intervals.kwh", "Use: by the direction column"),
        ("intervals.volume", "Use: by the unit column"),
    ]),
    ("Meter reading, which only rises", [
        (f"registers.{name}", f"Reading: {text.lower()}") for name, text in AMOUNTS.items()
    ]),
    ("Other", [
        (".ean", "EAN"),
        ("intervals.direction", "Direction"),
        ("intervals.quality", "Quality"),
        ("intervals.unit", "Unit"),
        ("intervals.resolution", "Length, such as PT15M"),
        ("registers.meter", "Meter number"),
        ("registers.multiplier", "Multiplier"),
    ]),
]  # fmt: skip
MEANINGS: dict[str, Choices] = {
    "direction": [("import", "Import"), ("export", "Export"), ("gas", "Gas")],
    "quality": [
        ("measured", "Measured"),
        ("estimated", "Estimated"),
        ("missing", "Missing, whatever the value"),
        ("zero_if_empty", "Measured, and zero if empty"),
    ],
}
LENGTHS = [
    ("PT1M", "A minute"),
    ("PT5M", "Five minutes"),
    ("PT15M", "A quarter of an hour"),
    ("PT30M", "Half an hour"),
    ("PT1H", "An hour"),
    ("P1D", "A day"),
]
REPEATED_HOUR = [
    ("", "Reject them"),
    ("summer_first", "The first of two is summer time"),
    ("summer_if_once", "So is one that is there only once"),
]


class PlaceForm(forms.Form):
    """Where the table is."""

    sheet = forms.CharField(required=False, strip=False)
    header_row = forms.IntegerField(required=False)


class DescribingForm(forms.Form):
    name = forms.CharField(
        label="Name of the layout", max_length=100, help_text="Such as the maker of the file."
    )
    ean = forms.CharField(
        label="EAN", required=False, help_text="For this file, if it has none or a wrong one."
    )
    sheet = forms.ChoiceField()
    header_row = forms.IntegerField(label="Row with the headings", min_value=1, max_value=50)

    def __init__(self, sample: Sample, data: QueryDict | None, *, ean: str) -> None:
        place = {"sheet": sample.table.sheet.name, "header_row": sample.table.header_row}
        super().__init__(data, initial={"ean": ean, **place}, label_suffix="")
        self.sample = sample
        self.fields["sheet"] = forms.ChoiceField(choices=[(x, x) for x in sample.sheet_names])
        if len(sample.sheet_names) < 2:
            del self.fields["sheet"]
        self.general = [self[name] for name in self.fields]

        self.chosen: dict[int, tuple[str, str]] = {}  # by position: a kind, and our name
        for n, heading in enumerate(sample.headings):
            field = forms.ChoiceField(
                label=heading or "(no heading)",
                choices=COLUMNS,
                required=False,
                disabled=not heading,
            )
            self.fields[f"column_{n}"] = field
            if heading and (sent := self.data.get(f"column_{n}")) and field.valid_value(sent):
                kind, _, name = sent.partition(".")
                self.chosen[n] = kind, name
        self.columns = [self[f"column_{n}"] for n in range(len(sample.headings))]
        self.positions = {name: n for n, (_, name) in self.chosen.items()}

        self.words = {x: self._words_in(x) for x in MEANINGS if x in self.positions}
        questions = dict([*self._about_times(), *self._about_values(), *self._about_words()])
        self.fields |= questions
        self.questions = [self[name] for name in questions]

    def layout(self) -> LayoutForm:
        """Of a valid form."""
        answers, headings = self.cleaned_data, self.sample.headings
        if len(self.positions) < len(self.chosen):
            raise InvalidLayout("Two columns have the same meaning. Choose one of them.")
        if len(kinds := {kind for kind, _ in self.chosen.values() if kind}) != 1:
            raise InvalidLayout(
                "Choose the start or end of an interval with its use, or else the moment of a "
                "meter reading with that reading."
            )
        definition = {
            "kind": kinds.pop(),
            "columns": {name: headings[n] for name, n in self.positions.items()},
            "ignored": [x[:200] for n, x in enumerate(headings) if x and n not in self.chosen],
            **{
                x.name: answers[x.name] for x in self.questions if x.name in LayoutForm.model_fields
            },
            **self._meanings(),
        }
        try:
            return layout_form(answers["name"], {k: v for k, v in definition.items() if v})
        except InvalidLayout as refusal:
            raise InvalidLayout(_as_labelled(str(refusal), definition["kind"])) from None

    def _meanings(self) -> dict[str, Any]:
        words: dict[str, dict[str, str]] = {}
        gas = []
        for column, found in self.words.items():
            if len(found) > MOST_WORDS:
                raise InvalidLayout(f"The column for {column} has over {MOST_WORDS} words in it.")
            words[column] = {"": "measured"} if column == "quality" else {}
            for n, word in enumerate(found):
                meaning = self.cleaned_data[f"{column}_{n}"]
                words[column][word] = "import" if meaning == "gas" else meaning
                gas += [word] if meaning == "gas" else []
        if len(gas) > 1:
            raise InvalidLayout("Only one word can stand for gas.")
        return {"words": words, "gas_when": {"direction": gas[0]} if gas else {}}

    def _words_in(self, column: str) -> list[str]:
        words: dict[str, str] = {}
        for cell in self.sample.cells(self.positions[column], whole_file=True):
            word = str(int(cell) if isinstance(cell, float) and cell in (0, 1) else cell).strip()
            words.setdefault(keyword(word) or word, word)
            if len(words) > MOST_WORDS:
                break
        return sorted(words.values())

    def _at(self, *names: str) -> list[int]:
        return [self.positions[name] for name in names if name in self.positions]

    def _about_times(self) -> Iterator[tuple[str, forms.Field]]:
        sample, stamps = self.sample, self._at("interval_start", "interval_end", "read_at")
        clocks = self._at("start_time", "end_time", "read_time")
        has_times = bool(clocks) or any(map(sample.has_times, stamps))
        if any(map(sample.has_year_last, stamps)):
            orders = [("day_first", "1 February"), ("month_first", "2 January")]
            yield "date_order", _question("Which day is 01/02?", orders)
        if has_times and not all(map(sample.has_offsets, stamps)):
            usual = [
                (settings.TIME_ZONE, f"Local time, {settings.TIME_ZONE}"),
                ("UTC", "UTC"),
                ("Etc/GMT-1", "UTC+1, all year"),
            ]
            others = [(x, x) for x in sorted(zones() - dict(usual).keys())]
            yield "zone", _question("In which zone are the times?", [*usual, ("Other", others)])
            yield (
                "repeated_hour",
                forms.ChoiceField(
                    label="Rows in the repeated hour of autumn, if their order does not settle it",
                    choices=REPEATED_HOUR,
                    required=False,
                ),
            )
        if "read_at" in self.positions and not has_times:
            when = [("false", "At the start of that day"), ("true", "At its end")]
            yield "date_is_end_of_day", _question("When was the meter read?", when)
        starts, ends = self._at("interval_start"), self._at("interval_end", "end_time")
        if bool(starts) != bool(ends) and "resolution" not in self.positions:
            yield "resolution", _question("How long is an interval?", LENGTHS)

    def _about_values(self) -> Iterator[tuple[str, forms.Field]]:
        values = self._at(*VALUES["intervals"])
        if self._at("kwh", "net", "import", "export", *RATES):
            yield (
                "unit",
                _question("The unit of electricity", [(x, x) for x in ["kWh", "Wh", "MWh"]]),
            )
        if self._at("m3"):
            yield (
                "gas_unit",
                _question("The unit of gas", [("m3", "m³"), ("dm3", "dm³, or litres")]),
            )
        texts = (cell for n in values for cell in self.sample.cells(n) if isinstance(cell, str))
        if any("." in text or "," in text for text in texts):
            marks = [(",", "A comma, as in 1.234,5"), (".", "A point, as in 1,234.5")]
            yield "decimal_mark", _question("What marks the decimals?", marks)
        exports = self._at("export", "export_normal", "export_off_peak", "kwh", "volume")
        cells = (
            str(cell).strip() for n in exports for cell in self.sample.cells(n, whole_file=True)
        )
        if "read_at" not in self.positions and any(x.startswith(("-", "\u2212")) for x in cells):
            signs = [("true", "Export is written as negative"), ("false", "They are faults")]
            yield "export_is_negative", _question("Why are some amounts negative?", signs)
        if "read_at" in self.positions:
            label = "A row whose readings are all zero is a gap"
            yield "zeros_are_missing", forms.BooleanField(label=label, required=False)
        elif self._at(*RATES):
            label = "A row fills only the column of the rate that applies"
            yield "one_rate_per_row", forms.BooleanField(label=label, required=False)

    def _about_words(self) -> Iterator[tuple[str, forms.Field]]:
        for column, words in self.words.items():
            for n, word in enumerate(words if len(words) <= MOST_WORDS else []):
                label = f"What does “{word[:40]}” mean?"
                yield f"{column}_{n}", _question(label, MEANINGS[column])


def _as_labelled(sentence: str, kind: str) -> str:
    """Staff know a column by its label, and not by our name."""
    labels = {key: f"“{label}”" for _, group in COLUMNS[1:] for key, label in group}
    return re.sub(r"\w+", lambda word: labels.get(f"{kind}.{word[0].lower()}", word[0]), sentence)


def _question(label: str, choices: Choices) -> forms.Field:
    """It has no answer until staff give one."""
    return forms.ChoiceField(
        label=label,
        choices=[("", "Choose…"), *choices],
        error_messages={"required": "Kestrel does not guess this. Choose an answer."},
    )
