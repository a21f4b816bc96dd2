import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.learning.memory.asking import Asker
from orchestrator.learning.memory.rules import distil, patterns_of
from orchestrator.learning.memory.sections import (
    group_digest,
    in_groups,
    sections_of,
    without_tasks,
)
from orchestrator.system.dates import day_in
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.redaction import without_secrets
from support.tools import SAMPLES

NOTE = """# 2026-03-02

Had lunch. I forgot to renew the TLS certificate and the site broke. The weather was fine.

## Lessons learned
- Pinning the Docker base image worked well,
  and builds are the same each day
- Critical: back the database up before a migration
- None

## Decisions
1. Switched to pnpm for the monorepo. Outcome: installs are faster

## Other
- **Skill:** reading flame graphs
- Dana prefers a short email to a meeting
- Config file: /etc/shop/shop.toml
- Bought milk

```sh
# Lessons
- never run this line
```
"""
LOG = """# Compound Product Progress Log
Started: Sun Feb  1 00:08:56 UTC 2026
---

## Codebase Patterns
- Prices are integer cents
---

## 2026-02-03 00:10 - T-001
- Add refunds
- Files changed: shop/never.py
- **Learnings for future iterations:**
  - The gateway repeats its webhooks
---
"""
KEY = "ghp_" + "a1B2" * 9


def described(desk):
    return {e.text: (e.category, e.domain, e.outcome, e.importance) for e in desk.memory.entries()}


@pytest.mark.parametrize(
    "saved",
    [
        NOTE,
        "\ufeff" + NOTE.replace("\n", "\r\n"),
        NOTE.replace("## Lessons learned", "LESSONS\n---"),
        NOTE.replace("\n", "\r"),
        NOTE.replace("## Lessons", " ## Lessons").replace("## Decisions", "##Decisions"),
        "---\ntags:\n" + "- kind: daily\n" * 40 + "\n---\n" + NOTE,
        "---\ntags:\n" + "- kind: daily\n" * 40 + "\n" + NOTE + " " * 200_000 + "x",
        "<!--\nLesson: write yours here\n-->\n" + NOTE,
    ],
    ids=lambda saved: str(len(saved)),
)
def test_rules_sort_a_note_into_the_five_kinds(desk, saved):
    assert desk.sync({"Monday.MD": saved}).entries == {"rules": 7}
    assert described(desk) == {
        "I forgot to renew the TLS certificate and the site broke.":
            ("lesson", "system", "negative", 3),
        "Pinning the Docker base image worked well, and builds are the same each day":
            ("lesson", "coding", "positive", 3),
        "Critical: back the database up before a migration": ("lesson", "coding", "neutral", 5),
        "Switched to pnpm for the monorepo. Outcome: installs are faster":
            ("decision", "general", "positive", 3),
        "reading flame graphs": ("skill", "general", "neutral", 4),
        "Dana prefers a short email to a meeting": ("relationship", "communication", "neutral", 4),
        "Config file: /etc/shop/shop.toml": ("fact", "general", "neutral", 2),
    }  # fmt: skip
    assert {(entry.day, entry.by) for entry in desk.memory.entries()} == {("2026-03-02", "rules")}


@pytest.mark.parametrize(
    "note",
    [
        "## Lessons\n> - Pin it; it drifts",
        "# Lessons\n## Docker\n### Images\n- Pin it; it drifts",
        "## Lessons\n| The advice | The reason |\n|---|:-:|\n| Pin it | it drifts |",
        "- Learnings:\n- Pin it; it drifts\n- Then:\n- Went home early",
        "- Learnings:\n  - Pin it; it drifts\n- Went home early",
        "## Output\n```\nleft open\n## Lessons\n- Pin it; it drifts",
        "```\nopen\n## 2026-01-02 00:10 - T-2\nTip: Pin it; it drifts\n```\nnever mind\n```",
        "## Lessons\n- Pin it;\nit drifts",
        "## Lessons\n• Pin it; it drifts",
        "## Lessons ##\n- [x] Pin it; it drifts",
        "- Went home early\n**Learnings**\n- Pin it; it drifts",
        "Went home early\nLesson: Pin it; it drifts\n---",
        "## Lessons\n- Pin it; it drifts\n\n> ```\n> never run this\n> ```",
        "## 学んだこと\n- Pin it; it drifts",
        "- 心得\uff1a\n  - Pin it; it drifts",
    ],
)
def test_a_lesson_is_found_however_it_is_laid_out(desk, note):
    desk.sync({"a.md": note})
    assert desk.texts() == ["Pin it; it drifts"]


def test_an_outcome_needs_more_than_a_word_in_passing(desk):
    lessons = "## Lessons\n- Lint errors should be fixed\n- Badges are success or danger\n"
    desk.sync({"a.md": f"{lessons}## Mistakes\n- Dropped a table\n  - Fix: restore the backup"})
    assert [e.text for e in desk.memory.entries() if e.outcome != "neutral"] == ["Dropped a table"]


def test_folders_date_a_note_and_a_date_with_two_readings_is_pointed_out(desk):
    names = ("2026/03/02.md", "24.03.2026.md", "03-04-2026.md")
    desk.sync({name: f"Lesson: this is {name}" for name in names})
    days = [entry.day for entry in sorted(desk.memory.entries(), key=lambda entry: entry.text)]
    assert days[1:] == ["2026-03-02", "2026-03-24"]
    (warning,) = (line for line in desk.warnings if "two readings" in line)
    assert '"03-04-2026.md"' in warning and days[0] not in ("2026-03-04", "2026-04-03")


def test_a_logs_archives_are_copies_and_do_not_count_up(desk):
    desk.sync({"progress.txt": LOG, "archive/2026-02-04-refunds/progress.txt": LOG})
    pattern, learning = sorted(desk.memory.entries(), key=lambda entry: entry.category)
    assert (pattern.text, pattern.count, pattern.day) == (
        "Prices are integer cents",
        1,
        "2026-02-03",
    )
    assert (learning.day, learning.count) == ("2026-02-03", 1)
    assert desk.found("refunds") == ["The gateway repeats its webhooks"], "by its task's title"
    desk.sync({"runs/again/progress.txt": LOG})
    assert desk.memory.by_id(learning.id).count == 2


def test_real_logs_give_their_learnings_and_not_their_bookkeeping(desk):
    if not (SAMPLES / "progress").exists():
        pytest.skip("the samples are absent")
    logs = {f"{path.stem}/progress.txt": path.read_bytes() for path in SAMPLES.glob("progress/*")}
    desk.sync(logs)
    assert {entry.source.split("/")[-2] + "/progress.txt" for entry in desk.memory.entries()} == {
        *logs
    }
    assert "flat config" in desk.found("eslintrc flat")[0]
    assert not [text for text in desk.texts() if text.startswith(("Created ", "Next:", "Files"))]
    assert len(patterns_of(logs["compound/progress.txt"].decode())) == 7


def test_changed_files_replace_their_entries_and_deleted_ones_lose_them(desk):
    desk.sync({"a.md": "Lesson: the port is 8080", "b.md": "Lesson: caches go stale"})
    os.utime(desk.notes / "b.md", (0, 0))
    synced = desk.sync({"a.md": "Lesson: the port is 8081"})
    assert (synced.distilled, synced.unchanged) == (1, 1)
    (desk.notes / "b.md").unlink()
    assert desk.sync().removed == 1
    desk.rebuild()
    assert desk.texts() == ["the port is 8081"]


def test_since_and_limit_leave_the_rest_for_later(desk):
    desk.write({f"2026-01-0{day}.md": f"Lesson: number {day} matters" for day in range(1, 5)})
    assert desk.sync(since="2026-01-02", limit=2).left == 1
    assert desk.texts() == ["number 2 matters", "number 3 matters"]
    assert desk.sync().distilled == 2
    assert desk.sync(anew=True).distilled == 4


@pytest.mark.parametrize(
    "line", ["-\xa0Keep\xa0modules small", "\x1b[32m- Keep modules small\x1b[0m"]
)
def test_a_pasted_line_is_still_an_item_of_its_list(desk, line):
    desk.sync({"progress.txt": f"## Codebase Patterns\n- Run the seed script first\n{line}\n"})
    assert sorted(desk.texts()) == ["Keep modules small", "Run the seed script first"]


def test_a_bad_file_is_named_and_the_others_are_distilled(desk):
    files = {"a.md": "Lesson".encode("utf-16"), "b.md": b"\x97\n\nLesson: keep going"}
    files["experiences/c.json"] = "{"
    first, second = desk.sync(files).skipped
    assert "a.md is not UTF-8" in first and "c.json is not valid JSON" in second
    assert desk.texts() == ["keep going"]


def test_a_folder_that_cannot_be_listed_is_named_and_keeps_its_entries(desk, monkeypatch):
    desk.sync({"shut/a.md": "Lesson: doors stick"})
    scandir = os.scandir

    def refusing(path):  # Permissions do not stop root.
        if str(path).endswith("shut"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    (desk.notes / "loop.md").symlink_to("loop.md")
    (problem,) = desk.sync({"b.md": "Lesson: keep going"}).skipped
    assert "shut: Permission denied" in problem and desk.texts() == ["doors stick", "keep going"]


def test_a_folder_gives_its_renamed_logs_and_not_a_memorys_own_briefs(desk):
    files = {"progress-old.txt": LOG, "todo.txt": NOTE, "data/briefs/a.md": NOTE}
    assert desk.sync(files | {"data/experiences/a.json": '{"lessons": []}'}).files == 2
    assert desk.texts() == ["Prices are integer cents", "The gateway repeats its webhooks"]


def test_a_damaged_record_is_named_and_distilled_again(desk):
    desk.sync({"a.md": "Lesson: keep going"})
    (path,) = desk.folder.glob("distilled/*")
    path.write_text(path.read_text().replace('"day": "2', '"day": "x'))
    desk.rebuild()
    assert desk.texts() == [] and f"{path} is damaged" in desk.warnings[-1]
    assert desk.sync().distilled == 1 and desk.texts() == ["keep going"]


def test_compound_minds_experiences_import_without_their_secrets(desk):
    experience = {
        "source": "2026-01-05.md",
        "source_date": "2026-01-05",
        "lessons": [{"text": "Size positions first", "domain": "Trading", "importance": 9}, None],
        "decisions": [{"context": "Slow", "action": "Cache it", "outcome": "x", "quality": "bad"}],
        "skill_updates": [{"skill": "SQL", "change": "improved", "evidence": "joins"}],
        "relationships": [{"person": "Dana", "insight": "likes lists"}],
        "facts": [{"fact": f"The token is {KEY}", "tags": ["password: hunter2222"]}],
    }
    desk.sync({"experiences/0123456789ab.json": json.dumps(experience), "growth.json": "{}"})
    assert described(desk) == {
        "Size positions first": ("lesson", "trading", "neutral", 5),
        "Cache it": ("decision", "general", "negative", 3),
        "SQL: improved": ("skill", "coding", "neutral", 4),
        "Dana: likes lists": ("relationship", "general", "neutral", 4),
        "The token is [redacted]": ("fact", "general", "neutral", 2),
    }
    stored = b"".join(path.read_bytes() for path in desk.folder.rglob("*") if path.is_file())
    assert KEY.encode() not in stored and b"hunter2222" not in stored


class ScriptedModel:
    def __init__(self, fails_at=0):
        self.prompts, self.fails_at = [], fails_at
        self.asker = Asker("scripted", self.ask)

    def ask(self, prompt, schema):
        self.prompts.append(prompt)
        if len(self.prompts) == self.fails_at:
            raise BadEnvironment("It is out of reach.")
        return json.dumps({"lessons": [{"section": 1, "text": f"Answer {len(self.prompts)}"}]})


def long_log(entries):
    entry = "## 2026-02-03 00:10 - T-{0}\n- Task {0} " + "was long " * 50 + "\n---\n"
    return LOG + "".join(map(entry.format, range(entries)))


def test_no_piece_is_paid_for_twice(desk):
    model = ScriptedModel(fails_at=3)
    with pytest.raises(BadEnvironment):
        desk.sync({"progress.txt": long_log(100)}, model.asker)
    desk.sync({"z/archive/old/progress.txt": long_log(100)}, model.asker)
    assert len(model.prompts) == len(set(model.prompts)) + 1 > 5, "only the failed call came again"
    model.prompts.clear()
    desk.sync({"progress.txt": long_log(101)}, model.asker)
    desk.rebuild()
    desk.sync(asker=model.asker)
    assert len(model.prompts) == 1
    assert "Prices are integer cents" in desk.texts()


@pytest.mark.parametrize(
    ("text", "name", "stored"),
    [(NOTE, "a.md", "1cb27939d310e51e"), (LOG, "", "e3460cda0f2fe283")],
    ids=["note", "log"],
)
def test_a_piece_keeps_the_digest_that_stored_archives_have(text, name, stored):
    (group,) = in_groups(sections_of(text))
    assert group_digest(group, name) == stored


def test_an_unchanged_note_is_not_paid_for_again_even_if_it_is_cut_differently(desk):
    model = ScriptedModel()
    desk.sync({"a.md": NOTE}, model.asker)
    (path,) = desk.folder.glob("distilled/*")
    stored = json.loads(path.read_text())
    stored["pieces"][0] |= {"slot": "another parser's", "digest": "another parser's"}
    path.write_text(json.dumps(stored | {"stamp": "before it was touched"}))
    desk.rebuild()
    assert desk.sync(asker=model.asker).unchanged == 1 and len(model.prompts) == 1
    assert [(entry.text, entry.count) for entry in desk.memory.entries()] == [("Answer 1", 1)]


def test_an_experience_may_hold_anything(desk):
    odd = {"\ud800": 1, "text": "Size positions first", "domain": 7, "tags": {}, "importance": []}
    desk.sync({"experiences/a.json": json.dumps({"\ud800": 1, "facts": 3, "lessons": [odd, []]})})
    assert described(desk) == {"Size positions first": ("lesson", "trading", "neutral", 3)}


def test_a_model_sees_no_secret_and_rules_stand_in_for_a_useless_answer(desk):
    prompts = []
    asker = Asker("scripted", lambda prompt, schema: prompts.append(prompt) or "Sorry.")
    note = f"# {KEY}\nLesson: use {KEY} at pg://me:s3cr3t@db, API key: 9f8e7d6c5b"
    assert desk.sync({"a.md": note}, asker).entries == {"rules": 1}
    assert not any(part in prompts[0] + desk.texts()[0] for part in (KEY, "s3cr3t", "9f8e7d6c5b"))
    assert "Plain rules distil" in "".join(desk.warnings)


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("SECRET_KEY={}", "dj4ngo9x8y7z6w"),
        ("export DB_PASS={} first", "hunter2222"),
        ("PASSWORD={}", "12345678"),
        ("Admin password: {}", "correcthorsebattery"),
        ("password: '{}' for all", "open sesame"),
        ("The password for the staging box is {}", "hunter2222"),
        ("| password | {} |", "hunter2222"),
        ("mysql --password {} shop", "hunter2222"),
        ("curl -s -u bob:{} localhost", "opensesame"),
        ("Authorization: Basic {}", "Ym9iOm9wZW4="),
        ("数据库密码是{}不要改", "hunter2222"),
        ("Pay with {}", "sk_test_" + "a1B2" * 6),
        ("Push with {}", KEY[:9] + "\x1b[0m" + KEY[9:]),
    ],
)
def test_a_secret_is_masked_and_the_words_around_it_stay(line, secret):
    assert without_secrets(line.format(secret)) == line.format("[redacted]")


def test_talk_of_secrets_is_no_secret():
    for line in (
        "password: required", "PASSWORD=$DB_PASSWORD", "The password is hashed with bcrypt",
        "The token is refreshed after 3600 s", "Tests that pass: utf8mb4", "Primary key: order2id",
        "Forgot password: rate-limit the endpoint",
    ):  # fmt: skip
        assert without_secrets(line) == line


@pytest.mark.parametrize(
    "written",
    [
        "2026-02-01",
        "2026/2/1",
        "20260201.md",
        "Feb 1, 2026",
        "1 February 2026",
        "2026年2月1日",
        "feb-1-2026.md",
        "Sun Feb  1 00:08:56 UTC 2026",
        "2026-02-01 - Plan for 2026-12-01",
    ],
)
def test_date_spellings(written):
    assert day_in(written) == "2026-02-01"
    assert day_in("2026-02-31") == day_in("01/02/2026") == ""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_task_that_was_taken_back_leaves_the_log(end):
    later = "\n## 2026-02-04 00:10 - T-001\n- Again\n  - A claim\n---\n"
    log = (LOG + later).replace("\n", end)
    assert without_tasks(log, ["T-001", "T-9"]) == LOG.replace("\n", end)


PIECES = [
    "# ",
    "## Lessons",
    "\n",
    "\n\n",
    "- ",
    "  ",
    "```",
    "---",
    "2026-01-01",
    ":",
    "**",
    "never",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=12)).map("".join), st.booleans())
def test_any_text_distils_to_single_lines(text, is_log):
    sections = sections_of(text)
    assert [section for group in in_groups(sections) for section in group] == sections
    for entry in (entry for section in sections for entry in distil(section, is_log)):
        assert entry.text and "\n" not in entry.text and 1 <= entry.importance <= 5
