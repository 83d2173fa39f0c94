"""Damaged copies of the cases must not break a route."""

import random

from signal_cases import read_cases, route_edit


def test_damaged_source_is_routed_and_every_place_exists(repo):
    chance = random.Random(3)

    def damaged(text):
        at = chance.randrange(len(text))
        return text[:at] + chance.choice(["", "(", "}", '"', "\n", "\xe9"]) + text[at + chance.randrange(12) :]

    before, after = {}, {}
    for number, case in enumerate(read_cases()):
        before |= {f"{number}/{path}": chance.choice([text, damaged(text)]) for path, text in case.before.items()}
        after |= {f"{number}/{path}": damaged(text) for path, text in case.after.items()}

    route = route_edit(repo, before, after)

    assert len(route["read_first"]) == 3
    for place in route["read_first"]:
        assert 1 <= place["start"] <= place["end"] <= (before | after)[place["path"]].count("\n") + 1
