import pytest
from signal_cases import read_cases, route_edit, signals_of


@pytest.mark.parametrize("case", list(read_cases()), ids=lambda case: case.title)
def test_a_change_gives_its_known_signals_and_no_others(repo, case):
    signals = signals_of(route_edit(repo, case.before, case.after))

    shown = [(signal["level"], signal["rule"], signal["text"]) for signal in signals]
    raising = {(level, rule) for level, rule, _ in shown if level != "low"}
    assert raising == {(level, rule) for level, rule, _ in case.expected if level != "low"}, shown
    for level, rule, words in case.expected:
        assert any(found[:2] == (level, rule) and words in found[2] for found in shown), shown
