"""How much Kestrel takes in. Each limit is declared here, with a row in docs/reference/limits.md.

Check one before the work that it protects, on something that is cheap to count.
"""

from dataclasses import dataclass

from django.conf import settings

from kestrel.core.refusals import Refusal, TooLarge

MB = 2**20


class FileTooLarge(TooLarge):
    pass


@dataclass(frozen=True)
class Limit:
    message: str  # with {} for the limit
    times: int = 1
    setting: str = ""  # `times` multiplies its value, or stands alone
    unit: int = 1  # what the message counts in

    @property
    def most(self) -> int:
        return self.times * int(getattr(settings, self.setting) if self.setting else 1)

    def __str__(self) -> str:
        return self.message.format(f"{self.most // self.unit:,}")

    def check(self, amount: int, refusal: type[Refusal] = FileTooLarge) -> None:
        if amount > self.most:
            raise refusal(str(self))


# Requests
ADDRESS_BYTES = Limit("The address is longer than {} characters.", 65_535)
HEADER_BYTES = Limit("The address and headers are larger than {} kB.", 256 * 1024, unit=1024)
BODY_BYTES = Limit("The body is larger than {} MB.", 1, "DATA_UPLOAD_MAX_MEMORY_SIZE", MB)
FORM_BYTES = Limit(
    "The form is larger than {} MB. Only staff who are logged in send files.", MB, unit=MB
)
FORM_FIELDS = Limit("The request has more than {} fields.", 1, "DATA_UPLOAD_MAX_NUMBER_FIELDS")
FORM_FILES = Limit("The request has more than {} files.", 1, "DATA_UPLOAD_MAX_NUMBER_FILES")

# The public pages
JOIN_FILE_BYTES = Limit("A visitor's meter file is larger than {} MB.", 10 * MB, unit=MB)
JOIN_PAGES = Limit("One address opens {} pages an hour.", 60, "KESTREL_SIGNUPS_PER_HOUR")
JOIN_FILES = Limit("One address sends {} meter files an hour.", 1, "KESTREL_SIGNUPS_PER_HOUR")
SIGNUPS = Limit("One address signs up {} times an hour.", 1, "KESTREL_SIGNUPS_PER_HOUR")
SIGNUP_MAILS = Limit("One e-mail address gets {} links an hour.", 3)

# JSON
JSON_VALUES = Limit("The body has more than {} values. Split it.", 750_000)
JSON_NESTS = Limit("The body has more than {} objects and arrays. Split it.", 100_000)
JSON_DEPTH = Limit("The body is nested too deeply: about {} levels or more.", 1000)
RECORDS = Limit("One request adds at most {} records.", 10_000)
NOTE_LENGTH = Limit("A note has at most {} characters.", 5000)
GROUP_SHARES = Limit("A sharing group has at most {} shares, past ones included.", 10_000)

# Products
WINDOWS = Limit("A product has at most {} windows.", 100)
EXTRAS = Limit("A product or a contract has at most {} extras.", 200)

# Readings
READINGS = Limit("One request takes at most {} readings.", 1, "KESTREL_MAX_READINGS")
INTERVALS = Limit(
    "One request has intervals for at most {} quarter-hours. Split it.", 1, "KESTREL_MAX_INTERVALS"
)
QUARTER_HOURS = Limit(
    "The readings fill more than {} quarter-hours. Send fewer.", 20, "KESTREL_MAX_INTERVALS"
)
BOOK_QUARTER_HOURS = Limit(
    "The book's readings fill more than {} quarter-hours. Split it.", 400, "KESTREL_MAX_INTERVALS"
)

# Files
FILE_BYTES = Limit("The file is larger than {} MB. Split it.", MB, "KESTREL_MAX_FILE_MB", MB)
ROWS = Limit("The file has more than {} rows. Split it.", 1, "KESTREL_MAX_FILE_ROWS")
ROW_LENGTH = Limit("A row is longer than {} characters.", 250_000)
TELEGRAM_LINES = Limit("The capture has more than {} lines. Split it.", 4, "KESTREL_MAX_FILE_ROWS")
XML_BYTES = Limit("The XML document is larger than {} MB.", MB, "KESTREL_MAX_XML_MB", MB)
XML_NODES = Limit("The XML has more than {} elements and attributes.", 50_000, "KESTREL_MAX_XML_MB")
XML_DEPTH = Limit("The XML is nested more than {} levels deep.", 256)
XML_RECORD = Limit("One part of the XML, such as a metering point, is over {} MB.", 4 * MB, unit=MB)
ZIP_FILES = Limit("The workbook or zip holds more than {} files.", 5000)
ZIP_BYTES = Limit(
    "Unpacked, the workbook or zip is larger than {} MB. Split it.",
    MB,
    "KESTREL_MAX_WORKBOOK_MB",
    MB,
)
WORKBOOK_ELEMENTS = Limit(
    "The workbook has more than {} XML elements. Save it as CSV.",
    100_000,
    "KESTREL_MAX_WORKBOOK_MB",
)
WORKBOOK_TEXT = Limit(
    "The workbook's cells hold more than {} MB of text. Save it as CSV.",
    MB,
    "KESTREL_MAX_WORKBOOK_MB",
    MB,
)
WORKBOOK_CELLS = Limit(
    "The workbook's sheets span more than {} cells. "
    "Delete the rows and columns beyond the table, or save it as CSV.",
    10_000_000,
)
METER_FILE_YEARS = Limit("A meter file spans {} years at most.", 15)
SAVED_LAYOUTS = Limit("At most {} layouts can be saved. Delete one first.", 200)
PRICE_FILE_YEARS = Limit("The price file spans more than {} years. Split it.", 10)

# A supplier's own
LOGO_BYTES = Limit("The logo is larger than {} MB.", 2 * MB, unit=MB)
LOGO_PIXELS = Limit("The logo has more than {} pixels. Make it smaller.", 16_000_000)
OVERRIDE_BYTES = Limit("The override folder holds more than {} MB.", 50 * MB, unit=MB)

# Answers
DAYS_IN_DETAIL = Limit("Per hour or quarter-hour, ask for at most {} days.", 800)
PREVIEW_YEARS = Limit("A preview covers {} years at most.", 10)
REPORT_YEARS = Limit("An audit file, a portfolio or a margin covers {} years at most.", 10)
EXPORTED_ROWS = Limit("An exported workbook takes {} rows. Ask for CSV.", 400_000)
