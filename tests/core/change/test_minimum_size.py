import random

from review_loop.core.change.minimum_size import _changed, _changed_in_long_file


def least(old, new):
    before, after = (b"".join(line + b"\n" for line in lines) for lines in (old, new))
    return sum(amount.lines for _, amount in _changed_in_long_file("a", before, after))


def test_lines_that_only_change_places_are_counted():
    old = [b"%d" % number for number in range(101)]
    assert least(old, old[::-1]) == 50


def test_the_count_is_never_more_than_what_changed():
    chance = random.Random(5)
    for _ in range(500):
        old = [b"%d" % chance.randrange(30) for _ in range(chance.randrange(30))]
        new = [x for line in old for x in chance.choices([[line], [], [line, chance.choice(old)]], [5, 1, 1])[0]]
        assert least(old, new) <= _changed(old, new).lines
