"""Each spec scenario and its twin, with stored checks. That proves the commands, not an agent's skill with them."""

import subprocess

import pytest
from stored import FOR_SPEC_REVIEW, name_of

from reviews import Review, statuses


@pytest.mark.parametrize("scenario", FOR_SPEC_REVIEW, ids=name_of)
def test_the_repos_tests_pass_and_the_review_gives_the_known_answer(scenario, built, bare_python, request):
    repo, expected = built(scenario), scenario.expected()
    wanted, tests = expected["spec"], [bare_python, "-B", "-m", "pytest", "-p", "no:cacheprovider"]
    if (repo.path / "package.json").exists():
        tests = ["node", request.getfixturevalue("node")(repo.path) / "vitest/vitest.mjs", "run"]
    done = subprocess.run(tests, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout

    review = Review(repo, repo.path / "SPEC.md")
    review.checks.write(expected["checks"])
    review.seal()
    report = review.run(budget=120 if wanted.keys() & {"survives_tests", "unrequested"} else 0)
    assert statuses(report) == wanted["requirements"]
    assert review.code == ("failed" in wanted["requirements"].values())
    assert {check["written"] for check in report["checks"]} == {"sealed"}
    for path, code in wanted.get("survives_tests", {}).items():
        survived = [each for each in report["mutants"] if (each["path"], each["tests"]) == (path, "survived")]
        assert any(code in each["after"] for each in survived)
    if "unrequested" in wanted:
        found = {
            each["path"]: "\n".join(repo.read(each["path"]).split("\n")[each["start"] - 1 : each["end"]])
            for each in report["unrequested"]
        }
        assert found.keys() == wanted["unrequested"].keys()
        assert all(code in found[path] for path, code in wanted["unrequested"].items())
