"""The one atomic writer."""

import stat

import pytest

from orchestrator.core.files import replace_file, write_private
from orchestrator.system.files import write_text
from orchestrator.system.project import remove_from_env_file


@pytest.mark.parametrize("write", [write_text, write_private])
def test_a_link_is_replaced_and_not_followed(tmp_path, write):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("theirs")
    link.symlink_to(target)
    write(link, "ä\ud800")
    assert (link.read_text("utf-8"), target.read_text()) == ("ä\\ud800", "theirs")


def test_a_private_file_is_its_owners_alone(tmp_path):
    write_private(tmp_path / "new/file", "")
    assert stat.S_IMODE((tmp_path / "new/file").stat().st_mode) == 0o600


def test_a_failure_leaves_no_partial_file(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        replace_file(tmp_path / "folder", b"")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_an_env_file_stays_private_when_a_variable_is_taken_out(tmp_path):
    write_private(path := tmp_path / ".env", "GITHUB_TOKEN=ours\nAPP_KEY=theirs\n")
    remove_from_env_file(path, ["GITHUB_TOKEN"])
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("APP_KEY=theirs\n", 0o600)
