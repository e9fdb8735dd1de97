import zipfile

import pytest

from kestrel.core.refusals import Refusal
from kestrel.core.zips import files_in
from tests.support.files import as_upload, zipped

ONE_FILE = zipped({"a.xml": b"<a/>" * 1000})
DIRECTORY = ONE_FILE.index(b"PK\x01\x02")


def unpacked(content):
    return [(each.name, each.rewound().read()) for each in files_in(as_upload(content))]


def patched(position, new):
    return ONE_FILE[:position] + new + ONE_FILE[position + len(new) :]


def test_a_zip_gives_its_files_by_name_without_those_that_a_mac_adds():
    files = {"b.xml": b"2", "may/": b"", "__MACOSX/._b.xml": b"x", ".DS_Store": b"x", "a.xml": b"1"}

    assert unpacked(zipped(files)) == [("a.xml", b"1"), ("b.xml", b"2")]


def test_any_other_file_is_itself():
    assert unpacked(b"<a/>") == [("file.csv", b"<a/>")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ONE_FILE[:-30], "cannot be read"),
        (patched(DIRECTORY + 8, b"\x01"), "it has a password"),
        (patched(DIRECTORY + 24, b"\x01\0\0\0"), "Bad CRC"),  # it claims to be one byte
        (zipped({"a.xml": b"<a/>"}, zipfile.ZIP_BZIP2), "Deflate"),
    ],
    ids=range(4),
)
def test_a_zip_that_cannot_be_unpacked_says_why(content, cause):
    with pytest.raises(Refusal, match=cause):
        unpacked(content)
