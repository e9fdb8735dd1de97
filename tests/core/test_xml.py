import pytest

from kestrel.core.refusals import Refusal
from kestrel.core.xml import parse_xml, text_at
from tests.support.files import as_upload


def test_paths_need_no_namespace():
    root = parse_xml(as_upload(b'\n<?xml version="1.0"?><a xmlns="urn:x"><!-- c --><b> 1 </b></a>'))

    assert (root.tag, text_at(root, "b"), text_at(root, "c")) == ("a", "1", "")


def test_an_entity_is_never_resolved(tmp_path):
    (tmp_path / "note.txt").write_text("private")
    document = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "note.txt").as_uri()}">]><a>&e;</a>'

    with pytest.raises(Refusal, match="DOCTYPE"):
        parse_xml(as_upload(document.encode()))


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (b"<a><b></a>", "not well-formed"),
        (b" ", "not well-formed"),
        (b"<a>" * 300 + b"</a>" * 300, "more than 256 levels"),
    ],
    ids=range(3),
)
def test_what_is_broken_or_nested_too_deep_is_refused(document, cause):
    with pytest.raises(Refusal, match=cause):
        parse_xml(as_upload(document))


def test_a_document_past_the_limit_is_refused(settings):
    settings.KESTREL_MAX_XML_MB = 1

    with pytest.raises(Refusal, match="larger than 1 MB"):
        parse_xml(as_upload(b"<a>" + b" " * 2**20 + b"</a>"))
