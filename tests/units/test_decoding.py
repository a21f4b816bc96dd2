"""Prose survives a bad byte, and JSON does not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.system.errors import BadInput
from orchestrator.system.files import decode_prose, edited, read_prose, read_text
from orchestrator.system.text import title_of


@pytest.mark.parametrize(
    ("content", "text", "where"),
    [
        (b"# To do\n\nThe \x93Save\x94 key", "# To do\n\nThe \ufffdSave\ufffd key", "line 3."),
        (b"\xef\xbb\xbfa\r\n\x97\r\n\xe9", "a\r\n\ufffd\r\n\ufffd", "line 2 and 1 more."),
        ("\ufffd\n".encode() + b"\x97", "\ufffd\n\ufffd", "line 2."),
        ("\ufeffcafé \ufffd".encode(), "café \ufffd", None),
        (b"Pasted output with one \0 in it", "Pasted output with one \0 in it", None),
    ],
)
def test_a_bad_byte_is_replaced_and_its_line_is_named(caplog, content, text, where):
    assert decode_prose(content, "a.md") == text
    assert [f"a.md is not UTF-8 in {where}" in told for told in caplog.messages] == [True] * bool(
        where
    )


@pytest.mark.parametrize("read", [read_prose, read_text])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_a_file_full_of_nuls_is_refused_with_that_cause(tmp_path, read, encoding):
    (tmp_path / "a").write_text("# 日报\n- 支付时崩溃\n", encoding)
    with pytest.raises(BadInput, match="full of NUL bytes, as UTF-16 is"):
        read(tmp_path / "a")


def test_settings_with_a_bad_byte_are_refused_with_its_line(tmp_path):
    (tmp_path / "a.json").write_bytes(b'\xef\xbb\xbf{\n"\xe9": 1}')
    with pytest.raises(BadInput, match=r"not UTF-8 text \(line 2\)"):
        read_text(tmp_path / "a.json")


@given(st.binary().map(lambda content: content.replace(b"\0", b"")))
def test_any_bytes_are_read_and_come_through_an_edit(content):
    assert decode_prose(content, "a").count("\n") == content.count(b"\n")
    assert edited(content, lambda text: text + "é") == content + "é".encode()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_title_ends_with_its_line(end):
    assert title_of(end.join(["Intro", "# Tasks", "- [ ] Parse"])) == "Tasks"
