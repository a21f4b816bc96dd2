"""The pull request's text below its first lines, which takes a journal to write."""

import shlex

from orchestrator.core.text import count
from orchestrator.night.delivery import excerpts, markdown
from orchestrator.night.delivery.next_command import blocked_tasks, command_to_go_on
from orchestrator.night.delivery.reading_order import main_change
from orchestrator.night.delivery.repository_template import Topic, filled, template_at
from orchestrator.night.delivery.reproduction import failed_tests_output
from orchestrator.night.delivery.run_status import RunStatus, spending
from orchestrator.night.delivery.size import ChangeSize
from orchestrator.night.delivery.task_reports import task_reports
from orchestrator.run.loop.assignment import prd_path
from orchestrator.state.costs import NOTIONAL
from orchestrator.state.events import BlindSpots
from orchestrator.state.history import History
from orchestrator.state.prd import prd_sections
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import MOST_RETIRED, PullRequestRecord
from orchestrator.state.second_opinion import opinion_of
from orchestrator.system.resources import render

SIZE_LABEL = "**Size:** "
_LONGEST_OPEN_DIFF = 20


def size_line(size: ChangeSize) -> str:
    return f"{SIZE_LABEL}{size}."


def body_of(status: RunStatus, record: PullRequestRecord, private: PrivateText, room: int) -> str:
    """It goes without excerpts if it would not fit `room` with them."""
    private.allow_titles_in("\n".join(failed_tests_output(status.history)))
    values = _values(status, record, private)
    git, fork = status.assignment.project.git, status.fork
    template = template_at(git, fork) if fork else []
    asked = {section.topic for section in template}

    def written(details: bool) -> str:
        def part(name: str, **more: object) -> str:
            path = f"night/delivery/pull_request_{name}"
            return render(path, **values, **more, details=details).strip()

        why = part("why")
        answers: dict[Topic, str] = {
            "what": part("what"),
            "why": why if "why" in asked else "",
            "notes": part("notes"),
            "evidence": part("evidence"),
        }
        folds = part("folds", why="" if "why" in asked else why)
        return f"{filled(template, answers)}\n\n{folds}"

    whole = written(details=True)
    return private.mask(whole if len(whole) <= room else written(details=False))


def _values(
    status: RunStatus, record: PullRequestRecord, private: PrivateText
) -> dict[str, object]:
    history = status.history
    opinion = opinion_of(history).after(record.opinion)
    rows = task_reports(status, opinion, private)
    path, prd = _prd(status)
    questions = excerpts.statements(private.mask(prd_sections(prd).open_questions))
    return _checks(history) | {
        "md": markdown,
        "excerpts": excerpts,
        "count": count,
        "most_retired": MOST_RETIRED,
        "longest_open_diff": _LONGEST_OPEN_DIFF,
        "status": status,
        "record": record,
        "opinion": opinion,
        "rows": rows,
        "judged": [row for row in rows if row.evidence],
        "commits": {row.task.id: row.commit for row in rows},
        "retries": [
            command_to_go_on(status, name, with_paths=False) for name in blocked_tasks(status)
        ],
        "proof_command": shlex.join(["compound", "review", record.branch, "--local"]),
        "main": main_change(status),
        "size_line": size_line(status.size),
        "prd_path": path if prd else "",
        "questions": questions,
        "analysis": history.analysed and history.analysed.shared,
        "priority": history.priority,
        "ended": history.ended,
        "started": history.started,
        "fell_back": history.fell_back,
        "spending": spending(history),
        "notional": f"{NOTIONAL} " if history.cost else "",
        "skills": _skills(record),
        "withheld": [row.task.id for row in rows if any(map(private.leaks, row.task.verify))],
        "unrecorded": [row.task.id for row in rows if not row.evidence],
    }


def _checks(history: History) -> dict[str, object]:
    checks = (*history.baseline.green, *history.baseline.red) if history.baseline else ()
    red, latest = history.red_checks, history.latest_checks
    return {
        "green": [name for name in checks if name not in red],
        "red": red,
        "flaky": sorted(history.flaky),
        "failing_tests": latest.failing_tests if latest else (),
        "blind_spots": (latest and latest.blind_spots) or BlindSpots(),
        "tests_passed": history.accepted[-1].tests_passed if history.accepted else 0,
    }


def _prd(status: RunStatus) -> tuple[str, str]:
    """Its path, and its text as the branch has it, where a person may have answered a question."""
    project, assignment = status.assignment.project, status.assignment
    path = project.display(prd_path(project, assignment.branch.name))
    on_branch = project.git.read(status.tip, path) if status.tip else None
    return path, on_branch or assignment.documents.get(path, "")


def _skills(record: PullRequestRecord) -> list[tuple[str, str, list[str]]]:
    """The skills that were applied. A trusted one is listed even if it was only offered."""
    users = {
        name: [recorded.id for recorded in record.evidence if name in recorded.skills]
        for name in record.skills
    }
    return [
        (name, tier, users[name])
        for name, tier in sorted(record.skills.items())
        if users[name] or tier == "trusted"
    ]
