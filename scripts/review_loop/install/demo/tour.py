"""The loop, walked once on the shop with the real commands."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from review_loop.core.git.scratch import run_isolated_git
from review_loop.install.demo.build import PROTECTED_BRANCH, build_repository
from review_loop.install.demo.recipes import find_lines
from review_loop.install.demo.scenarios import find_scenario

RunCommand = Callable[[Path, Sequence[str]], str]  # What review-loop prints, given a folder and its arguments.

SCENARIO = "report-half-up"
_MONEY = "shop/money.py"
_NEW_LESSON = "L-007"


class TourStep(NamedTuple):
    title: str
    story: str
    arguments: Sequence[str]
    output: str


def run_tour(folder: Path, run: RunCommand, today: date) -> list[TourStep]:
    bare, shop = folder / "before", folder / "shop"
    build_repository(find_scenario(SCENARIO), bare, with_lessons=False, today=today)
    build_repository(find_scenario(SCENARIO), shop, with_lessons=True, today=today)
    stages = []

    def show(where: Path, title: str, story: str, *arguments: str) -> None:
        stages.append(TourStep(title, story, arguments, run(where, arguments)))

    show(
        bare,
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
        *("--evidence", find_lines({_MONEY: money}, _MONEY, "def to_cents", "quantize")),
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
    return stages


def _commit(shop: Path, message: str) -> None:
    settings = ("user.name=Maya Okafor", "user.email=maya@example.com", "maintenance.auto=false")
    run_isolated_git(
        shop, *(word for setting in settings for word in ("-c", setting)), "commit", "--all", "-m", message
    )
