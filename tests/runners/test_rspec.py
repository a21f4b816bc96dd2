import pytest

from support.recorded import TinyProject
from support.tools import system_program

pytestmark = pytest.mark.scenario

FILES = {
    "spec/dates_spec.rb": """
        RSpec.describe "Dates" do
          context "in UTC" do
            it("reads") {}
            it("reads") { expect(1).to eq 2 }
          end
          it { expect(1).to eq 1 }
          xit("later") {}
          it("missing") { Dates.triple }
          it("crashes") { nil.size }
        end
    """,
    "other/broken_spec.rb": 'File.write("imported", "")\nrequire "gone"',
}
PASSING = "spec/dates_spec.rb::Dates::in UTC::reads"


@pytest.fixture
def project(tmp_path):
    system_program("rspec")
    return TinyProject(tmp_path, FILES)


def test_every_example_has_one_result_and_the_users_formatters_stay(project):
    run = project.run("rspec other; rspec --fail-fast --order rand -f doc -f json -o own.json")
    assert run.status == 1
    assert run.outcomes == {
        "other/broken_spec.rb": "missing name",
        PASSING: "passed",
        f"{PASSING} #2": "assertion",
        "spec/dates_spec.rb::Dates::it { expect(1).to eq 1 }": "passed",
        "spec/dates_spec.rb::Dates::later": "skipped",
        "spec/dates_spec.rb::Dates::missing": "missing name",
        "spec/dates_spec.rb::Dates::crashes": "crash",
    }, run.output
    assert "\n  in UTC\n" in run.output
    assert "reads" in (project.root / "own.json").read_text()


def test_a_selection_loads_no_other_file(project):
    run = project.run("rspec other && rspec", only=[PASSING])
    assert (run.status, run.outcomes) == (0, {PASSING: "passed"}), run.output
    assert not (project.root / "imported").exists()
