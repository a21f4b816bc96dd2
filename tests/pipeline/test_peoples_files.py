"""Files as people bring them, through whole commands."""

from support.repo import adds, task

LOG = "scripts/compound/progress.txt"


def test_a_log_from_windows_is_read_and_keeps_its_bytes(repo):
    log = b"## Codebase Patterns\r\n- Keep calc modules small \x97 one function each.\r\n---\r\n"
    repo.commit({LOG: log})
    repo.plan(task("T-1", "double"), task("T-2", "twice"))
    repo.script("T-1", adds("double"))
    repo.script("T-2", adds("twice"))
    assert repo.compound("loop").stderr.count("progress.txt is not UTF-8 in line 2") == 1
    assert "Keep calc modules small" in repo.prompt("T-1")
    repo.git("checkout", "-f", repo.branch)
    now = (repo.root / LOG).read_bytes()
    assert now.startswith(log) and b"- Add twice\r\n" in now
