import random
from itertools import permutations
from statistics import mean

import pytest
from msgspec.structs import astuple

from review_loop.core.levels import Level
from review_loop.core.output.formats import render
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.router.backtest.metrics import SORT_KEYS, auc_of, compare_rankings, curves_of, ranked_ties
from review_loop.router.backtest.replay import ReplayedChange
from review_loop.router.backtest.report import plot


def change(score, is_faulty, lines=1, added=1, is_code=True):
    return ReplayedChange(None, score, Level.LOW, Level.LOW, Level.LOW, added, lines, is_code, ("fix",) * is_faulty)


@pytest.mark.parametrize("seed", range(10))
def test_ties_get_the_mean_of_every_order(seed):
    chance = random.Random(seed)
    changes = [change(chance.randint(0, 2), is_faulty) for is_faulty in (True, False, *chance.choices([0, 1], k=3))]
    steps = ranked_ties(changes, SORT_KEYS["score"])
    orders = [[x.is_faulty for x in sorted(order, key=lambda x: -x.score)] for order in permutations(changes)]
    for read in range(6):
        assert curves_of(steps)[0].at(read / 5) == pytest.approx(mean(sum(x[:read]) / sum(x) for x in orders))
    pairs = [(a.score, b.score) for a in changes for b in changes if a.is_faulty and not b.is_faulty]
    assert auc_of(steps) == pytest.approx(mean((a > b) + (a == b) / 2 for a, b in pairs))


def test_effort_by_lines_and_changes_that_cannot_be_blamed():
    docs = [change(0, False, lines=20, is_code=False)] * 2
    floor, _, score = compare_rankings(
        [change(0.9, False, lines=10), change(0.5, True, lines=40), change(0.4, True, 10), *docs]
    )
    assert [each.value for each in astuple(score.figures)] == [0.6667, 0, 0, 0.125]
    assert [each.value for each in astuple(floor.figures)] == [0.5, 0.5, 0.2, 0.2]


def test_an_interval_tells_a_lead_from_luck():
    chance = random.Random(1)
    labels = [number < 15 for number in range(60)]
    _, size, score = compare_rankings([change(chance.random() + x * 0.7, x, added=chance.random()) for x in labels])
    assert size.figures.auc.interval[0] < 0.5 < size.figures.auc.interval[1] < score.figures.auc.interval[0]
    assert 0 < size.behind_score.auc.interval[0] < size.behind_score.auc.value < size.behind_score.auc.interval[1]


def test_the_plot_draws_each_ranking_where_it_is_and_markdown_keeps_it_whole():
    lines = plot(compare_rankings([change(1, True), *[change(0, False, added=9)] * 4]))
    top, bottom = lines[0][7:38], lines[15][7:38]
    assert top == " " * 6 + "#" * 24 + "*"
    assert bottom.endswith("o" * 20 + " " * 6)
    assert max(map(len, lines)) <= 80
    markdown = render(Report("", [], [ReportSection("Plot", [ReportItem("", block=lines)])], "", {}), "markdown")
    assert "\n".join(["### Plot", "", "```", *lines, "```"]) in markdown
