import pytest

from support.github import GitHub


@pytest.fixture
def github(repo, serve):
    repo.script_a_night()
    forge = GitHub(repo, serve)
    yield forge
    assert forge.faults == []


@pytest.fixture
def pull(repo, github):
    """The pull request of a night that went well."""
    repo.compound("run")
    return github.pulls[0]


@pytest.fixture
def elsewhere(repo):
    """Runs compound in a fresh clone with an empty home, as a CI runner would."""

    def compound(*args, **options):
        base = repo.home.with_name(f"runner-{len(list(repo.home.parent.glob('runner-*')))}")
        (base / "home").mkdir(parents=True)
        repo.git("clone", "-q", str(repo.base / "remote.git"), str(base / "clone"))
        (base / "clone/compound.config.json").write_bytes(
            (repo.root / "compound.config.json").read_bytes()
        )
        return repo.compound(*args, cwd=base / "clone", HOME=str(base / "home"), **options)

    return compound
