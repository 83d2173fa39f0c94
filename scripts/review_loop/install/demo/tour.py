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
_MONEY = "shop/money.py"
_NEW_LESSON = "L-007"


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
    money = (shop / _MONEY).read_text(encoding="utf-8")
    show(
        shop,
        "A senior's reason becomes a lesson",
        "Jonah asks why prices do not round half-even too. The shop lead answers once, for every later review.",
        *("lessons", "add", "--title", "Prices round half up", "--kind", "decision", "--taught-by", "@shop-lead"),
        *("--evidence", find_lines(_MONEY, money, "def to_cents", "quantize")),
        *("--why", "the tills round half up, and a receipt must match the till"),
    )
    _commit(shop, "Record why prices round half up")
    (shop / _MONEY).write_bytes(money.replace("amount.quantize", "Decimal(amount).quantize").encode())
    _commit(shop, "Accept whole numbers as amounts")
    show(
        shop,
        "The code changes, and the lesson becomes a question",
        "The lesson is merged. Later, so is an edit to its lines. Nobody has to remember the lesson: it is checked on "
        "every read.",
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
