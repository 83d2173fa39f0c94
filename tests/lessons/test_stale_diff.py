import pytest

from lesson_files import add, check, edited
from review_loop.core.lessons.evidence.diff import evidence_diff
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState
from review_loop.core.lessons.lesson import Pin

CODE = "".join(f"value_{number} = compute({number})\n" for number in range(30))


def test_one_changed_line_is_shown_with_its_neighbours_and_json_keeps_all(repo):
    repo.commit({"a.py": CODE})
    add(repo, "a.py:1-30")
    repo.commit({"a.py": edited(CODE, "compute(20)", "compute(99)")})
    diff = [" value_19 = compute(19)", "-value_20 = compute(20)", "+value_20 = compute(99)", " value_21 = compute(21)"]
    for command in (["check"], ["check", "--full"], ["show", "L-001"]):
        lines = repo.run("lessons", *command).out.splitlines()
        assert [line.removeprefix("    | ") for line in lines if "compute" in line] == diff
    assert "\n    ".join(["```diff", *diff, "```"]) in repo.run("lessons", "check", "--format", "markdown").out
    (evidence,) = check(repo)["lessons"][0]["evidence"]
    assert (len(evidence["then"]), len(evidence["now"])) == (30, 30)


@pytest.mark.parametrize(
    ("then", "now", "diff"),
    [
        ("a|b", "", "-a|-b"),
        ("", "a|b", ""),
        ("key = [masked]", "key = [masked]", ""),
        ("a|b|c|d|e|f", "A|b|c|d|e|F", "-a|+A| b| ...| e|-f|+F"),
        ("a|b|c|d", "  a|  b|  c|  D", "   c|-d|+  D"),
        ("  a|  b|  c|  d", "  a|  b|  c|d", "   c|-  d|+d"),
        ("a", "  a", "-a|+  a"),
    ],
)
def test_each_kind_of_difference(then, now, diff):
    then, now = (tuple(filter(None, text.split("|"))) for text in (then, now))
    assert "|".join(evidence_diff(Evidence(Pin("a.py"), EvidenceState.CHANGED, "a.py", 1, 1, then, now))) == diff
