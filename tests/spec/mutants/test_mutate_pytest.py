"""`mutate` against pytest, through the command line."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from mutating import PYTEST, change, mutate, outcomes, patch

from repos import PROJECT

SHOP = """\
RATES = {"de": 19, "fr": 20}


def is_free(total):
    return total >= 50


def drain(left):
    while left:
        left = left[1:]


def refund(total):
    return total
"""
SHOP_TESTS = """\
from shop import RATES, drain, is_free


def test_free():
    assert (is_free(40), is_free(60)) == (False, True)


def test_rate():
    assert RATES["de"] == 19


def test_drain():
    drain("ab")
"""
ONE = {"a.py": "def f():\n    return 1\n"}


def test_each_outcome(repo):
    change(repo, PYTEST, {"shop.py": SHOP, "tests/test_shop.py": SHOP_TESTS})
    status = repo.git("status", "--porcelain", "--ignored")
    code, document = mutate(repo, "--plant", "-", stdin=patch("shop.py", "    return total", "return total"))
    returns = {each["line"]: each for each in document["mutants"] if each["kind"] == "return"}
    assert (returns[5]["outcome"], returns[5]["caught_by"]) == ("caught", "tests/test_shop.py::test_free")
    document["mutants"].remove(returns[5])
    assert outcomes(document) == {
        "return total": "unbuildable",
        "RATES = None": "caught",
        'RATES = {"XXde": 19, "fr": 20}': "caught",
        'RATES = {"de": 20, "fr": 20}': "caught",
        'RATES = {"de": 19, "XXfr": 20}': "survived",
        'RATES = {"de": 19, "fr": 21}': "survived",
        "return total > 50": "survived",
        "return total >= 51": "survived",
        "pass": "timeout",
        "left = left[2:]": "survived",
        "return None": "unreached",
    }
    assert document["counts"] == {"caught": 4, "survived": 5, "timeout": 1, "unbuildable": 1, "unreached": 1}
    assert (code, document["complete"], document["notes"]) == (1, True, [])
    assert (repo.read("shop.py"), repo.git("status", "--porcelain", "--ignored")) == (SHOP, status)


def test_text_shows_one_survivor_for_a_line_and_is_the_same_on_two_cores(repo):
    before = {**PYTEST, "shop.py": SHOP.replace(">= 50", "").replace("refund(total):\n    return total", "x(): pass")}
    result = change(repo, before, {"shop.py": SHOP, "tests/test_shop.py": SHOP_TESTS}).run("mutate", "--jobs", 2)
    assert result.code == 1
    assert result.out.startswith("The tests miss a mutant on 2 lines.\n4 mutants in ")
    for said in ("1 caught, 2 survived, 1 not reached", "shop.py:5", "- return total >= 50", "+ return total > 50"):
        assert said in result.out
    assert "shop.py  line 14" in result.out
    assert "51" not in result.out.partition("Survived")[2]
    assert "Trying 4 mutants" in result.err


# Each value is checked only by a test that does not itself run the line, or runs it in another process.
HIDDEN = """\
import functools

LIMIT = 1
KEPT = []


def at_import():
    return 2


START = at_import()


def default(size=3):
    "Nothing."


@functools.cache
def cached():
    return 4


def by_hand():
    if not KEPT:
        KEPT.append(5)


def for_fixture():
    return 6


def in_child():
    return 7


def unchecked():
    return 8


def unused():
    return 9
"""
HIDDEN_TESTS = """\
import subprocess
import sys

import pytest

import hidden
from hidden import LIMIT, START


@pytest.fixture(scope="module")
def shared():
    return hidden.for_fixture()


def test_first_use(shared):
    hidden.cached(), hidden.by_hand(), hidden.unchecked()


def test_import():
    assert (LIMIT, START, hidden.default.__defaults__) == (1, 2, (3,))


def test_kept():
    assert (hidden.cached(), hidden.KEPT) == (4, [5])


def test_fixture(shared):
    assert shared == 6


def test_child():
    assert subprocess.run([sys.executable, "-S", "-c", "import hidden; raise SystemExit(hidden.in_child())"]).returncode == 7
"""  # noqa: E501


def test_the_shortcuts_agree_with_the_plain_way(repo):
    before = HIDDEN.translate(str.maketrans("123456789", "000000000"))
    change(repo, {**PYTEST, "hidden.py": before}, {"hidden.py": HIDDEN, "tests/test_hidden.py": HIDDEN_TESTS})
    quick, plain = mutate(repo)[1], mutate(repo, "--plain")[1]
    assert quick["notes"] == []
    assert outcomes(quick) == outcomes(plain)
    missed = {text: outcome for text, outcome in outcomes(quick).items() if outcome != "caught"}
    assert missed == {"return 9": "survived", "return 10": "unreached"}
    assert quick["counts"]["caught"] == 8


def test_same_size_mutants_in_one_second_are_each_the_code_that_runs(repo):
    """Python trusts its bytecode if the source has the same size, and a date in the same second."""
    check = "import os, a; assert os.path.exists(a.__cached__); assert a.A == 1 and a.C == 3"
    change(repo, {"check.py": check}, {"a.py": "A = 1\nB = 2\nC = 3\n"})
    document = mutate(repo, "--test", "python3 check.py")[1]
    assert outcomes(document) == {"A = 2": "caught", "B = 3": "survived", "C = 4": "caught"}


def test_an_endless_loop_times_out_but_a_machine_that_slows_down_hides_no_survivor(repo, monkeypatch):
    """Every run after the two of the baseline is slower."""
    monkeypatch.setattr("review_loop.spec.mutants.full_suite_tester.time_limit", lambda usual: 0.3 + 2 * usual)
    check = "import a, time\nwith open('runs', 'a') as f:\n    time.sleep(1.5 * (f.tell() > 1))\n    f.write('x')\n"
    change(repo, {"check.py": check + "while a.B != 5:\n    time.sleep(0.1)\n"}, {"a.py": "A = 1\nB = 5\n"})
    assert outcomes(mutate(repo, "--test", "python3 check.py")[1]) == {"A = 2": "survived", "B = 6": "timeout"}


def test_a_patch_to_a_data_file_and_a_clean_result(repo):
    test = "import json\n\n\ndef test_rates():\n    assert json.load(open('rates.json')) == [19]\n"
    change(repo, {**PYTEST, "tests/test_rates.py": test}, {"rates.json": "[19]\n"})
    result = repo.run("mutate", "--jobs", 1, "--plant", "-", stdin=patch("rates.json", "[19]", "[18]"))
    assert result.code == 0
    assert result.out.startswith("The tests notice every mutant.\n1 mutant in ")


FLAKY = """\
import os


def test_flaky():
    is_first = not os.path.exists("seen")
    open("seen", "w").close()
    assert is_first == {}
"""


@pytest.mark.parametrize(
    ("test", "options", "said"),
    [
        ("def test_red():\n    assert False\n", [], "do not pass with no mutant in place"),
        (FLAKY.format(True), [], "flaky"),
        (FLAKY.format(False), [], "flaky"),
        (FLAKY.format(True), ["--plain"], "flaky"),
    ],
    ids=["red", "passes first", "fails first", "plain"],
)
def test_a_red_or_flaky_baseline_stops_it(repo, test, options, said):
    result = change(repo, {**PYTEST, "tests/test_b.py": test}, ONE).run("mutate", "--jobs", 1, *options)
    assert (result.code, result.out) == (3, "")
    assert said in result.err
    assert ("test_flaky" if said == "flaky" else "test_red") in result.err


def test_a_red_package_does_not_cost_another_its_results(repo):
    config = (
        "tests:\n  packages:\n    - {folder: red, command: 'false'}\n    - {folder: green, command: python3 b.py}\n"
    )
    before = {".review-loop.yml": config, "green/b.py": "import a; assert a.A == 1\n"}
    code, document = mutate(change(repo, before, {"green/a.py": "A = 1\n", "red/a.py": "A = 5\nB = 7\n"}))
    assert (code, outcomes(document)) == (3, {"A = 2": "caught"})
    assert [each["path"] for each in document["untried"]] == ["red/a.py"] * 2
    assert document["notes"][0].startswith("In red, the tests do not pass")


@pytest.fixture
def stalling(repo):
    """The mutant in the risky file is caught. The next one makes the check wait, for less than its time limit."""
    check = "import a, z, time\nassert z.Z == 1\nif a.A != 1:\n    time.sleep(20)\n"
    config = "floor:\n  - {paths: [z.py], level: high, why: money}\n"
    return change(repo, {"check.py": check, ".review-loop.yml": config}, {"a.py": "A = 1\nB = 1\n", "z.py": "Z = 1\n"})


def test_the_budget_goes_to_the_riskiest_line_and_the_rest_is_listed(stalling):
    result = stalling.run("mutate", "--jobs", 1, "--test", "python3 check.py", "--budget", 4.9)
    assert result.code == 3
    assert result.out.startswith("Incomplete: no mutant was missed so far. 2 mutants were not tried.\n1 mutant in ")
    assert "a.py  2 mutants on lines 1-2: the time budget ran out" in result.out


@pytest.mark.skipif(os.name == "nt", reason="SIGTERM cannot be handled on Windows")
def test_sigterm_keeps_the_work_so_far_and_leaves_nothing_running(stalling):
    options = ["--jobs", "1", "--test", "python3 check.py", "--format", "json"]
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "review_loop", "mutate", *options],
        cwd=stalling.path,
        env={**os.environ, "PYTHONPATH": str(PROJECT / "scripts")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert any(line.startswith("1 of 3") for line in process.stderr)
        started = []
        while not any("check.py" in each for each in _commands(started)):
            assert process.poll() is None
            started = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        document = json.loads(process.communicate()[0])
    assert (process.returncode, document["interrupted"], outcomes(document)) == (3, True, {"Z = 2": "caught"})
    assert [each["why"] for each in document["untried"]] == ["interrupted"] * 2
    assert not any(_commands(started))


def _commands(processes):
    """Of those that are alive."""
    for process in processes:
        try:
            yield " ".join(process.cmdline())
        except psutil.Error:
            continue
