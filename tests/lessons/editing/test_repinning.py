"""A pin never grows, and a scope never shrinks, unless a person says so."""

import os
import re
import subprocess
import sys

import pytest

from lesson_files import FILE, PATH, STATEMENT, add, check, edited, lesson, refused, teach
from repos import PROJECT
from review_loop.core.lessons.parse import parse_lessons
from review_loop.lessons.editing.repin import _followed_scope

FEE = """\
def card_fee(order):
    rate = rate_for(order.country, order.card)
    fee = order.total * rate
    log.debug("card fee", order=order.id)
    return fee.quantize(CENT, rounding=MODE)
"""
REFUND = "\n\ndef refund_fee(order):\n" + "".join(f"    fee = step_{number}(order)\n" for number in range(70))


def evidence(repo):
    (found,) = check(repo, "--ref", "WORKTREE")["lessons"][0]["evidence"]
    return found["state"], found["start"], found["end"]


@pytest.mark.parametrize("is_committed", [True, False])
def test_confirm_does_not_take_in_a_function_that_now_holds_the_last_line(repo, is_committed):
    code = f"import decimal\n\n\n{FEE}\n\nRATES = load_rates_from_settings()\n"
    repo.commit({"fees.py": code if is_committed else ""})
    repo.write({"fees.py": code})
    add(repo, "fees.py:4-8")
    repo.write({"fees.py": edited(code, "    return fee.q", f"    return round(fee, 2)\n{REFUND}    return fee.q")})
    before, result = repo.read(FILE), repo.run("lessons", "confirm", "L-001")
    refused(result, "would grow from 5 to 79 lines", "--evidence fees.py:4-82")
    assert repo.read(FILE) == before
    likeliest = re.search(r"--evidence (\S+\d)", result.err)[1]
    assert likeliest == ("fees.py:4-8" if is_committed else "fees.py:4-82")
    assert repo.run("lessons", "confirm", "L-001", "--evidence", "fees.py:4-8").code == 0
    assert evidence(repo) == ("unchanged", 4, 8)


def test_confirm_asks_when_one_line_is_inserted_and_names_every_pin(repo):
    repo.commit({PATH: STATEMENT})
    add(repo, f"{PATH}:3,12-14")
    repo.commit({PATH: edited(STATEMENT, "    label =", "    audit(exact)\n    label =")})
    refused(repo.run("lessons", "confirm", "1"), f"--evidence {PATH}:3 --evidence {PATH}:12-15")


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("keys", "lines"), [("\n", (12, 15)), (f"{PATH}:99\n{PATH}:15\n", (15, 15))])
def test_at_a_terminal_confirm_shows_the_diff_and_asks_which_lines(repo, keys, lines):
    teach(repo)
    repo.commit({PATH: edited(STATEMENT, "    label =", "    audit(exact)\n    label =")})
    keyboard, terminal = os.openpty()
    os.write(keyboard, keys.encode())
    command = [sys.executable, "-m", "review_loop", "lessons", "confirm", "1"]
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "scripts")}
    done = subprocess.run(command, cwd=repo.path, env=environment, stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert b"+    audit(exact)" in done.stderr
    assert evidence(repo) == ("unchanged", *lines)


def test_confirm_does_not_move_to_a_similar_function_that_took_its_place(repo):
    twin = FEE.replace("card", "bank")
    rest = "".join(f"\n\ndef helper_{number}(order):\n    return order.lines[{number}].total\n" for number in range(4))
    repo.commit({"fees.py": f"{FEE}{rest}\n\n{twin}"})
    add(repo, "fees.py:1-5")
    repo.commit({"fees.py": twin + rest})
    refused(repo.run("lessons", "confirm", "1"), "was outside its pin", "--evidence fees.py:1-5")


def test_confirm_follows_lines_that_are_only_wrapped_or_are_fewer(repo):
    teach(repo)
    repo.commit({PATH: edited(STATEMENT, "quantize(CENT, ", "quantize(\n        CENT,\n        ")})
    assert repo.run("lessons", "confirm", "1").code == 0
    assert evidence(repo) == ("unchanged", 12, 16)
    repo.commit({PATH: edited(repo.read(PATH), '    label = "total due"\n', "")})
    assert repo.run("lessons", "confirm", "1").code == 0
    assert evidence(repo) == ("unchanged", 12, 15)


def test_write_keeps_a_brace_scope_whole_when_its_folder_is_renamed(repo):
    teach(repo, scope="ledger/{statement,tax}.py", files={"ledger/tax.py": "rate = 1\n"})
    repo.git("mv", "ledger", "books")
    assert check(repo, "--write")["written"] == ["re-pinned L-001"]
    assert "- scope: `books/{statement,tax}.py`\n" in repo.read(FILE)


@pytest.mark.parametrize(
    ("scope", "kind", "now", "expected"),
    [
        ("old/**, !old/tax.py", "incident", "new/a.py new/tax.py", "new/** !new/tax.py"),
        ("old/", "incident", "src/a.py src/tax.py src/b.py", "old/ src/a.py"),
        ("old/{a,tax}.py", "decision", "new/fees.py new/vat.py", "old/{a,tax}.py new/fees.py"),
        ("old/{a,tax}.py", "decision", "new/a.py old/tax.py", "old/{a,tax}.py new/a.py"),
        ("old/**", "exception", "new/a.py new/tax.py", "old/** new/a.py"),
        ("old/a.*", "decision", "new/fees.py", "new/fees.py"),
        ("old/a.py", "decision", "a.py src/a.py", "/a.py"),
    ],
)
def test_a_scope_follows_its_code_and_loses_nothing(scope, kind, now, expected):
    (typed,), now = parse_lessons(lesson(scope=scope, kind=kind)).lessons, now.split()
    followed = _followed_scope(typed, {"old/a.py"}, {now[0]}, ["old/a.py", "old/tax.py", "src/b.py"], set(now))
    assert followed == expected.split()
