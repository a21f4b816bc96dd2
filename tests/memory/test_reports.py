from datetime import date

from orchestrator.cli.commands import memory_text
from orchestrator.learning.memory.reports import all_mistakes, memory_report, repeated
from orchestrator.state.weeks import Week

TODAY = date(2026, 3, 20)


def test_a_mistake_repeats_only_on_another_date(desk):
    desk.learn("2026-03-01", "Forgot to run the migrations before deploying", heading="Mistakes")
    desk.learn("2026-03-05", "Deployed without running migrations again", heading="Mistakes")
    desk.learn("2026-03-06", "Left the oven on", "Left the big oven on high", heading="Mistakes")
    desk.learn("2026-03-07", "Forgot to run the linter before lunch", heading="Mistakes")
    (mistake,) = repeated(all_mistakes(desk.memory))
    assert mistake.dates == ["2026-03-01", "2026-03-05"]


def test_growth_follows_its_formula(desk):
    desk.learn("2026-03-01", *(f"Idea {n} helped" for n in range(6)), heading="Wins")
    desk.learn("2026-03-02", "Lost keys", "Oven burned", "Printer jammed", heading="Mistakes")
    desk.learn("2026-03-03", "Lost keys", "Train missed", heading="Mistakes")
    desk.learn("2026-03-12", *(f"Trick {n} helped" for n in range(10)), heading="Wins")
    desk.learn("2026-03-12", "Tea worked", "Rust worked", "Go backfired", heading="Decisions")
    weeks = [Week(date(2026, 3, 9), tasks=4, done_at_once=3, attempts=6, merged=1)]
    report = memory_report(desk.memory, weeks, TODAY)
    assert report.growth.score == round(40 * 16 / 20 + 20 * 2 / 3 + 20 * 3 / 4 + 20 * 20 / 50)
    assert [point.score for point in report.growth.trend] == [53, 68]
    assert report.decisions.quality == 0.6667
    assert report.domains["general"].ratio == 0.8
    lines = [" ".join(line.split()) for line in memory_text.report(report).split("\n")]
    assert "lessons that went well 40 16 of 20 80%" in lines
    assert "Trend: 53 ▅▆ 68, weekly from 2026-03-05" in lines
    assert "2026-03-09 4 75% 1.5 not reported 1 of 1 too few" in lines


def test_too_little_data_gives_no_score(desk):
    desk.learn("2026-03-01", *(f"Idea {n} helped" for n in range(30)))
    report = memory_report(desk.memory, [], TODAY)
    assert report.growth.score is report.decisions.quality is None
    assert memory_text.report(report).startswith("Growth: too little data. A score needs")
