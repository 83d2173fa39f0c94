"""Before an edit, a lesson reaches the agent by a trigger, a walk-around or its subject, and not only by its path."""

import pytest

from hook_calls import ROUNDING, edit, in_full, patch
from lesson_files import FILE, PATH, STATEMENT, lesson, teach

pytestmark = pytest.mark.usefixtures("hook_cache")
JOBS = "def run(order):\n    order.pay()\n    return order\n"
FEES = """\
from money import to_cents

CARD_FEE_RATE = 0.029


def card_fee(amount):
    return to_cents(amount * CARD_FEE_RATE, rounding=ROUND_UP)
"""


def write(repo, path, content, session="s1"):
    return edit(repo, "Write", session, file_path=path, content=content)


def test_a_trigger_stops_the_edit_that_matches_and_no_other(repo):
    when = "`$X.save()`, removes `$X.pay()`"
    repo.commit({"jobs.py": JOBS, FILE: lesson(scope="`**/*.py`", kind="incident", when=when)})
    repo.write({"jobs.py": f"old.save()\n{JOBS}"})
    assert edit(repo, file_path="jobs.py", old_string="return order", new_string="return 1  # a.save()") == (False, "")
    assert edit(repo, "apply_patch", **patch("*** Update File: jobs.py", "*** Move to: tasks.py")) == (False, "")
    stops, text = write(repo, "app/new.py", "def add(user):\n    user.save()\n")
    assert (stops, in_full(text), "At app/new.py:2, the change adds `$X.save()`." in text) == (True, [1], True)
    assert write(repo, "app/new.py", "\n\ndef add(user):\n    user.save()\n") == (False, "")
    stops, text = write(repo, "other.py", "order.save()\n")
    assert (stops, in_full(text), "Again, L-001" in text, "At other.py:1" in text) == (False, [], True, True)
    stops, text = edit(repo, "apply_patch", "s2", **patch("*** Update File: jobs.py", "@@", "-    order.pay()"))
    assert (stops, "the change removes `$X.pay()`" in text) == (True, True)


def test_a_lesson_that_was_shown_by_its_scope_returns_once_for_its_very_mistake(repo):
    teach(repo)
    assert write(repo, "ledger/new.py", "")[0]
    stops, text = edit(repo, file_path=PATH, **ROUNDING)
    assert (stops, in_full(text), "This edit changes them" in text) == (True, [1], True)
    assert edit(repo, file_path=PATH, old_string="=ROUND_HALF_EVEN", new_string="=ROUND_DOWN") == (False, "")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def total(amounts):\n", "def total(amounts):\n    return 0\n"),
        ('Decimal("0.01")', 'Decimal("1")'),
        ("def overdue(", "def total(amounts):\n    return 0\n\n\ndef overdue("),
    ],
)
def test_a_walk_around_is_an_edit_of_the_lessons_lines_wherever_they_are_on_disk(repo, old, new):
    teach(repo)
    repo.write({PATH: "import os\n" * 9 + STATEMENT})
    stops, text = edit(repo, file_path=PATH, old_string=old, new_string=new)
    assert (stops, "This edit changes them" in text, "edits its lines" in text) == (True, True, False)


def test_removing_the_last_call_counts_the_calls_that_are_on_disk(repo):
    caller = "from ledger.statement import total\n\n\ndef show(amounts):\n    print(total(amounts))\n"
    teach(repo, files={"a.py": caller, "b.py": caller})
    removal = {"file_path": "b.py", "old_string": "(total(", "new_string": "(sum("}
    assert not edit(repo, **removal)[0]
    repo.write({"a.py": ""})
    stops, text = edit(repo, **removal)
    assert (stops, in_full(text), "At b.py:5" in text) == (True, [1], True)


@pytest.mark.parametrize("is_first_edit", [True, False])
def test_the_lesson_that_bears_most_is_shown_in_full(repo, is_first_edit):
    book = [
        lesson(
            number, f"Keep table{number} sorted", scope="src/**" if number <= 30 else f"lib{number}/", kind="convention"
        )
        for number in range(1, 201)
    ]
    why = "a script once called an endpoint all night."
    book[28] = lesson(29, "Every new endpoint needs a rate limit", scope="src/**", kind="convention", why=why)
    repo.commit({"src/app.py": "app = Flask(__name__)\n", FILE: "".join(book)})
    if not is_first_edit:
        assert 29 not in in_full(write(repo, "src/colours.py", "RED = 1\n")[1])
        assert write(repo, "src/sizes.py", "LARGE = 2\n") == (False, "")
    code = '@app.post("/items/bulk-delete")\ndef bulk_delete_endpoint():\n    Item.query.delete()\n'
    stops, text = write(repo, "src/items.py", code)
    assert (stops, 29 in in_full(text)) == (is_first_edit, True)


def test_a_strong_related_lesson_comes_as_context_with_its_reason(repo):
    commit = repo.commit({"shop/fees.py": FEES, "jobs.py": JOBS})
    repo.commit(
        {FILE: lesson(1, "Card fees round up", scope="shop/fees.py", evidence=f"shop/fees.py:7 @ {commit[:7]}")}
    )
    assert write(repo, "shop/greeting.py", "def greet(name):\n    return f'Hello, {name}'\n") == (False, "")
    weekly = "def weekly(orders):\n    return sum(to_cents(order.total * CARD_FEE_RATE) for order in orders)\n"
    stops, text = write(repo, "shop/weekly.py", weekly)
    assert (stops, in_full(text), "At shop/weekly.py:2, the change uses CARD_FEE_RATE" in text) == (False, [1], True)
    assert write(repo, "shop/monthly.py", weekly) == (False, "")


@pytest.mark.parametrize("top", [{}, {FILE: lesson(2, scope="README.md"), "README.md": ""}])
def test_a_folders_lessons_count_inside_that_folder(repo, top):
    repo.commit({"pay/jobs.py": JOBS, f"pay/{FILE}": lesson(scope="`**/*.py`", when="`$X.save()`"), **top})
    assert write(repo, "new.py", "user.save()\n") == (False, "")
    stops, text = write(repo, "pay/new.py", "user.save()\n")
    assert (stops, in_full(text)) == (True, [1])
