import pytest
from mutating import change, mutate

from lesson_files import refused
from review_loop.core.change.limits import DiffSize
from review_loop.router import size_limit
from review_loop.spec.mutants import plan

CODE = {"a.py": "def f(a):\n    return a + 1\n" * 10}


@pytest.mark.parametrize("command", [("mutate", "--test", "true"), ("spec", "start", "spec.md")])
def test_a_change_past_the_limit_is_refused(repo, monkeypatch, command):
    monkeypatch.setattr(size_limit, "LARGEST_REVIEW", DiffSize(10, 10_000))
    change(repo, {"spec.md": "- It must add one.\n"}, CODE)
    refused(repo.run(*command), "20 lines", "review it in parts")


def test_files_that_the_budget_leaves_no_time_to_list_make_the_result_incomplete(repo, monkeypatch):
    monkeypatch.setattr(plan, "_MIN_PLANNING_SECONDS", 0)
    code, document = mutate(change(repo, {}, CODE), "--test", "true", "--budget", "1e-9")
    assert (code, document["complete"]) == (3, False)
    assert document["skipped"] == [{"path": "a.py", "why": "was not reached within the time budget"}]
