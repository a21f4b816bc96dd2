import pytest

from orchestrator.learning.memory.search import SearchFilter, search
from orchestrator.learning.memory.store import Memory
from orchestrator.learning.memory.sync import MemorySync
from orchestrator.system.identity import Identity


class Desk:
    """A folder of notes and a memory, in this process."""

    def __init__(self, base):
        self.notes = base / "notes"
        self.notes.mkdir()
        self.folder = base / "compounded/memory"
        self.warnings = []
        self.open()

    def open(self, project=""):
        self.memory = Memory(self.folder, Identity.named(project))
        self.memory.catch_up(self.warnings.append)

    def rebuild(self):
        self.memory.close()
        (self.folder / "index.db").unlink()
        self.open(self.memory.project)

    def write(self, files):
        for name, text in files.items():
            (self.notes / name).parent.mkdir(parents=True, exist_ok=True)
            (self.notes / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def sync(self, files=None, asker=None, anew=False, **options):
        self.write(files or {})
        work = MemorySync(self.memory, self.warnings.append, asker, anew)
        return work.paths(None, [self.notes], **options)

    def learn(self, day, *lessons, heading="Lessons"):
        self.sync({f"{day}-{heading}.md": "\n- ".join([f"## {heading}", *lessons])})

    def texts(self):
        return sorted(entry.text for entry in self.memory.entries())

    def found(self, query, **among):
        return [hit.entry.text for hit in search(self.memory, query, 10, SearchFilter(**among))]


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.memory.close()
