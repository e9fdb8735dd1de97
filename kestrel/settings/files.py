"""Limits on uploaded files. See docs/reference/limits.md."""

from .environment import env

# The size of any file, as it is sent. A million rows of readings are about 60 MB.
KESTREL_MAX_FILE_MB = env.int("KESTREL_MAX_FILE_MB", default=256)

# An XML document is held in memory whole, at about ten times its size.
KESTREL_MAX_XML_MB = env.int("KESTREL_MAX_XML_MB", default=64)

# A workbook or zip is held in memory too. This counts it unpacked;
# a year of quarter hours is about 11 MB.
KESTREL_MAX_WORKBOOK_MB = env.int("KESTREL_MAX_WORKBOOK_MB", default=128)

# The rows of a CSV file, or of a sheet.
KESTREL_MAX_FILE_ROWS = env.int("KESTREL_MAX_FILE_ROWS", default=5_000_000)
