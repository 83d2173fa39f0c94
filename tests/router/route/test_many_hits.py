"""A lesson with many hits leaves room for everything else, and an exception's hits ask for no attention."""

from taught_shop import HIT, propose, triggered

MANY = {"jobs/many.py": "".join(f"Order.objects.create(number={n})\n" for n in range(40))}


def test_each_lessons_first_hit_and_a_signal_come_before_further_hits(repo):
    others = {"jobs/nap.py": "sleep(1)\n", "jobs/run.py": "def run(text):\n    return eval(text)\n"}
    propose(repo, MANY | others, triggered(3, "Never sleep", "`sleep($$$)`"))
    assert {place["path"] for place in repo.route()["read_first"]} == {*MANY, *others}
    shown = " ".join(repo.run("route").out.split())
    assert "Also at jobs/many.py:2, jobs/many.py:3 and 37 more. Why: one insert a row timed out." in shown


def test_an_incidents_hits_in_other_files_are_read_at_their_lines(repo):
    propose(repo, MANY | HIT, triggered(3, "No inserts", kind="incident"))
    assert ["L-003 No inserts: the change adds" in place["why"] for place in repo.route()["read_first"]] == [True] * 3


def test_an_exceptions_hit_is_not_a_place_to_read_first(repo):
    fine = triggered(3, "Sleep is fine", "`sleep($$$)`", kind="exception", expires="2999-01-01")
    route = propose(repo, {"jobs/nap.py": "sleep(1)\n"}, fine).route()
    assert (route["lessons"][0]["id"], "L-003" in str(route["read_first"])) == ("L-003", False)
