"""The trials that the scenarios' answers describe."""

import difflib
from collections.abc import Sequence
from typing import Any, NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.json_input import schema_errors
from review_loop.install.demo.scenarios import Scenario, all_scenarios
from review_loop.scorecard.trials.questions import QUESTIONS


class SkillTrial(NamedTuple):
    name: str
    scenario: Scenario
    skill: str
    request: str
    answers: dict[str, Any]

    @property
    def questions(self) -> list[str]:
        return [question.id for question in QUESTIONS if question.key in self.answers]


def all_trials() -> list[SkillTrial]:
    return [trial for scenario in all_scenarios() for trial in trials_of(scenario)]


def trials_of(scenario: Scenario) -> list[SkillTrial]:
    stored = scenario.expected().get("trial", [])
    if faults := schema_errors(stored, "trials-answers", "trial"):
        raise Failure(f"{scenario.folder / 'expected.yml'}: {faults[0]}.", "see `trial` in test-repos/README.md")
    return [
        SkillTrial(scenario.name + each.get("suffix", ""), scenario, each["skill"], each["request"], each["answers"])
        for each in stored
    ]


def find_trials(names: Sequence[str]) -> list[SkillTrial]:
    """All of them, if none is named."""
    known = {trial.name: trial for trial in all_trials()}
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            fix = f"did you mean {close[0]}?" if close else "see their names with: review-loop trials list"
            raise Failure(f"there is no trial named {name!r}.", fix)
    return [known[name] for name in dict.fromkeys(names or known)]
