"""The demo's tour: the whole loop, once, on the fictional shop, with the real commands."""

import contextlib
from datetime import date
from pathlib import Path
from typing import Annotated

import click
from click.testing import CliRunner
from msgspec import Struct

from review_loop.core.errors import Unfinished
from review_loop.core.git.process import run_isolated_git
from review_loop.core.output.document import doc
from review_loop.install.demo.build import PROTECTED_BRANCH, build_repository, git_settings_hidden
from review_loop.install.demo.scenarios import find_lines, find_scenario

TOUR_SCENARIO = "report-half-up"
_REFUNDS = "shop/refunds.py"
_NEW_LESSON = "L-007"
_GOODWILL = """\
from shop.money import percent_of


def apologise(late_orders):
    for order in late_orders:
        order.refunds.append(percent_of(order.total, 10))
"""
_WEEKLY = """\
from shop.money import to_cents
from shop.report import CARD_FEE_RATE


def weekly_fees(orders):
    return [to_cents(order.total * CARD_FEE_RATE) for order in orders]
"""


class TourStep(Struct, frozen=True):
    title: str
    story: str
    arguments: Annotated[tuple[str, ...], doc("What review-loop was run with.")]
    output: str


def run_tour(folder: Path, root_command: click.Command, today: date) -> list[TourStep]:
    shop_without_lessons, shop = folder / "before", folder / "shop"
    build_repository(find_scenario(TOUR_SCENARIO), shop_without_lessons, with_lessons=False, today=today)
    build_repository(find_scenario(TOUR_SCENARIO), shop, with_lessons=True, today=today)
    steps = []

    def show(repository: Path, title: str, story: str, *arguments: str) -> None:
        # In this process, since starting another for each command would take several times as long.
        with contextlib.chdir(repository), git_settings_hidden():
            result = CliRunner().invoke(root_command, arguments, catch_exceptions=False)
        if result.exit_code:
            error = f"the demo stopped at `review-loop {' '.join(arguments[:2])}`: {' '.join(result.output.split())}"
            raise Unfinished(error, "run `review-loop doctor`")
        steps.append(TourStep(title, story, arguments, result.output))

    def route_new_file(path: str, text: str, title: str, story: str) -> None:
        (shop / path).write_bytes(text.encode())
        show(shop, title, story, "route")
        (shop / path).unlink()

    show(
        shop_without_lessons,
        "A change, with no lessons",
        "Jonah makes the monthly report round half up, like the rest of the shop, and edits its test to match. "
        "It looks like tidying.",
        "route",
    )
    show(
        shop,
        "The same change, with the team's lessons",
        "The code cannot say that the odd rounding is on purpose. REVIEW-LESSONS.md on main does.",
        "route",
    )
    run_isolated_git(shop, "switch", "--quiet", PROTECTED_BRANCH)
    refunds = (shop / _REFUNDS).read_text(encoding="utf-8")
    show(
        shop,
        "A senior says it once",
        "The shop lead explains why refunds have one way in. A trigger says what the mistake looks like, and is tried "
        "before it is written.",
        *("lessons", "add", "--title", "Refunds go through refund()", "--kind", "incident"),
        *("--evidence", find_lines(_REFUNDS, refunds, "if not 0 <", "append")),
        *("--when", "$ORDER.refunds.append($$$)", "--taught-by", "@shop-lead"),
        *("--why", "a script skipped its checks last spring, and we paid 12 orders back twice"),
    )
    _commit(shop, "Record why refunds have one way in")
    route_new_file(
        "shop/goodwill.py",
        _GOODWILL,
        "The lesson catches its mistake in a new file",
        "The lesson is merged. Later, Jonah writes shop/goodwill.py, which adds a refund to each late order directly. "
        "Other edits of Python files hear nothing of the lesson.",
    )
    route_new_file(
        "shop/weekly.py",
        _WEEKLY,
        "A lesson with no trigger is found by the names that it shares",
        "Next he works out card fees in shop/weekly.py, and rounds them half up. L-001 covers only the monthly report.",
    )
    (shop / _REFUNDS).write_bytes(refunds.replace("append(amount)", "append(abs(amount))").encode())
    _commit(shop, "Store refunds without a sign")
    show(
        shop,
        "The code changes, and the lesson becomes a question",
        "An edit to the new lesson's own lines is merged. Nobody has to remember the lesson: it is checked on every "
        "read.",
        *("lessons", "show", _NEW_LESSON),
    )
    show(
        shop,
        "A person confirms it",
        "The reason still holds, so the shop lead pins it to the new lines. Once merged, it is a rule again.",
        *("lessons", "confirm", _NEW_LESSON, "--by", "@shop-lead"),
    )
    return steps


def _commit(shop: Path, message: str) -> None:
    settings = ("-c", "user.name=Maya Okafor", "-c", "user.email=maya@example.com", "-c", "maintenance.auto=false")
    run_isolated_git(shop, *settings, "commit", "--all", "-m", message)
