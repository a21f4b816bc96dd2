"""Configs, forges and priorities, as found from a project's files."""

import dataclasses
import json

import pytest
import yaml

from orchestrator.adapters.forge.discovery import find_forge
from orchestrator.adapters.forge.remote import find_remote
from orchestrator.core.settings import find_config
from orchestrator.run.analysis.ranking import rank_by_rules
from orchestrator.run.planning.lint import weaknesses
from orchestrator.state.plan import parse_plan
from orchestrator.system.config import Config, load_config
from orchestrator.system.errors import BadEnvironment
from orchestrator.system.project import open_project
from orchestrator.system.schema import load_schema
from support.tools import ROOT, SAMPLES

pytestmark = pytest.mark.quick


def test_the_example_config_is_valid():
    warnings = []
    assert load_config(ROOT / "config.example.json", warnings.append).tool == "claude"
    assert warnings == []


def test_the_schema_and_the_code_agree_on_keys_and_defaults(tmp_path):
    keys = load_schema("config")["properties"]
    defaults = {
        key: described["default"] for key, described in keys.items() if "default" in described
    }
    (tmp_path / "c.json").write_text(json.dumps(defaults | {"tool": "amp"}))
    assert load_config(tmp_path / "c.json", pytest.fail) == Config("amp")
    assert len(keys) - 1 == len(dataclasses.fields(Config))


def test_a_config_as_people_type_it(tmp_path):
    text = '\ufeff{"Tool": "Claude",\r\n"quality_checks": ["a", ""], "maxIteration": 3}'
    (tmp_path / "c.json").write_text(text)
    warnings = []
    config = load_config(tmp_path / "c.json", warnings.append)
    assert (config.tool, config.quality_checks) == ("claude", ("a",))
    assert 'Did you mean "maxIterations"?' in warnings[0]


def test_a_config_json_is_ours_only_if_it_has_our_keys(tmp_path):
    ours = tmp_path / "scripts/compound/config.json"
    ours.parent.mkdir(parents=True)
    ours.write_text('{"qualityChecks": []}')
    (tmp_path / "config.json").write_text('{"port": 80, "tool": "hammer"}')
    assert find_config(tmp_path) == ours
    (tmp_path / "config.json").write_text('{"tool": "amp"}')
    assert find_config(tmp_path) == tmp_path / "config.json"


@pytest.mark.parametrize(
    "url, api",
    [
        ("https://github.com/acme/shop.git", "https://api.github.com"),
        ("git@github.com:acme/shop.git", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop", "https://api.github.com"),
        ("https://me:pw@github.example.com/acme/shop/", "https://github.example.com/api/v3"),
        ("https://corp.ghe.com/acme/shop", "https://api.corp.ghe.com"),
        ("https://git.example.com/acme/shop", None),
        ("/srv/git/shop.git", None),
    ],
)
def test_the_forge_is_found_from_the_remote_without_a_request(repo, monkeypatch, url, api):
    monkeypatch.setenv("PATH", repo.env["PATH"])
    repo.git("remote", "add", "upstream", url)
    project = dataclasses.replace(open_project(repo.root, print), variables={"GH_TOKEN": "t"})
    forge = find_forge(find_remote(project))
    assert (forge and (forge.api.url, forge.name)) == (api and (api, "acme/shop"))


def test_a_token_that_was_pasted_wrongly_is_named(repo):
    repo.git("remote", "add", "upstream", "https://github.com/acme/shop.git")
    project = dataclasses.replace(open_project(repo.root, print), variables={"GH_TOKEN": "“t”"})
    with pytest.raises(BadEnvironment, match="holds a character that no token has"):
        find_forge(find_remote(project))


@pytest.mark.parametrize("name", ["prd", "tasks"])
def test_the_skills_are_agent_skills(name):
    front = yaml.safe_load((ROOT / "skills" / name / "SKILL.md").read_text().split("---\n")[1])
    assert front["name"] == name
    assert 0 < len(front["description"]) <= 1024


def test_the_plan_that_the_tasks_skill_shows_is_sound():
    skill = (ROOT / "skills/tasks/SKILL.md").read_text()
    plan = json.loads(skill.split("```json")[1].split("```")[0])
    plan["tasks"][0]["verify"].append(skill.split("```sh")[1].split("```")[0])
    assert weaknesses(parse_plan(json.dumps(plan), "skill")) == []


def test_rules_pass_over_what_is_done_or_well():
    report = [
        "# Day",
        "## Errors",
        "- No errors today",
        "- [x] P0 crash",
        "## Done",
        "1. Fix a bug",
    ]
    assert rank_by_rules(report, "c/").priorities == ()


needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are absent")


@needs_samples
@pytest.mark.parametrize(
    "name, words",
    [
        ("bare-numbered-list", "Create individual profiles"),
        ("daily-metrics-issues", "Trust Scoring"),
        ("high-medium-low-done", "Add error retry logic"),
        ("p0-tags-korean", "[P0] Implement Routing"),
        ("priority-headings", "Set up project foundation"),
    ],
)
def test_rules_find_the_top_item_of_real_reports(name, words):
    lines = (SAMPLES / f"reports/{name}.md").read_text().split("\n")
    assert rank_by_rules(lines, "c/").priorities[0].priority_item.startswith(words)


@needs_samples
def test_real_compound_product_files_load():
    configs = [load_config(path, print) for path in SAMPLES.glob("config/*.json")]
    assert [config.max_iterations for config in configs] == [25] * 4
    plan = parse_plan((SAMPLES / "prd/tasks-compound.json").read_text(), "sample")
    assert (len(plan.tasks), sum(task.passes for task in plan.tasks)) == (15, 8)


def test_without_origin_the_remote_is_the_one_that_the_branch_follows(repo):
    for name in ("a-friend", "upstream"):
        repo.git("remote", "add", name, f"/srv/git/{name}.git")
    project = open_project(repo.root, print)
    assert find_remote(project).name == "a-friend"
    repo.git("config", "branch.main.remote", "upstream")
    assert find_remote(project).name == "upstream"
