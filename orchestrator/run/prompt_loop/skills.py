"""The skills of one `loop --prompt`: which it was given, which it applied, and how that went."""

from orchestrator.core.tags import applied_skills
from orchestrator.core.turn_rules import SkillOutcome
from orchestrator.learning.skills.ladder import ACTIVE, Cause
from orchestrator.learning.skills.opening import open_store
from orchestrator.run.loop.run import Run
from orchestrator.run.loop.skills import for_task
from orchestrator.state.task import Task
from orchestrator.system.errors import CompoundError

_CAUSES = {SkillOutcome.CLEAN: Cause.USED, SkillOutcome.BLOCKED: Cause.BLOCKED}


class LoopSkills:
    def __init__(self, run: Run, task: Task) -> None:
        self._run = run
        self._task = task
        self.offer = for_task(run, task)

    @property
    def applied(self) -> list[str]:
        """From the journal, since the same prompt again goes on with the same work."""
        events = (e for e in self._run.journal.events if e["event"] == "skills_applied")
        return list(dict.fromkeys(name for event in events for name in event["names"]))

    def read(self, answer: str) -> None:
        if names := applied_skills(answer, self.offer.tiers):
            self._run.journal.record("skills_applied", names=names)

    def record(self, outcome: SkillOutcome, commit: str | None) -> None:
        """A promise that changed nothing shows nothing of a skill."""
        cause, run = _CAUSES.get(outcome), self._run
        if cause is None or not self.applied or (cause is Cause.USED and commit is None):
            return
        evidence = {"run": run.journal.folder.name, "task": self._task.id, "commit": commit}
        key = f"{cause}:{evidence['run']}:{'' if commit else run.history.calls}"
        try:
            with open_store() as store:
                for skill in filter(None, map(store.find, self.applied)):
                    if (
                        skill.tier in ACTIVE
                        and (move := store.apply(skill, cause, evidence, key)).why
                    ):
                        facts = {"from": move.before, "to": move.skill.tier, "why": move.why}
                        run.journal.record("skill_moved", name=skill.name, **facts)
        except (CompoundError, OSError) as error:
            run.project.notify(f"The skills' uses were not recorded. {error}")
