import random
from xml.etree.ElementTree import Element, SubElement, tostring

import pytest

from review_loop.spec.runners.junit import read_junit
from review_loop.spec.runners.results import CaseResult

TAGS = {"passed": None, "failed": "failure", "error": "error", "skipped": "skipped"}


def random_report(chance):
    """Suites nested to any depth, with cases at every depth, and what a reader should find there."""
    expected = []

    def text():
        return "t" + "".join(chance.choices("ab <>&\"'é日😀[]:/", k=chance.randrange(8)))

    def fill(parent, file, depth):
        for _ in range(chance.randrange(4)):
            if depth < 3 and chance.random() < 0.4:
                own = chance.choice([{}, {"file": text()}])
                fill(SubElement(parent, "testsuite", own), own.get("file", file), depth + 1)
                continue
            name, group, outcome, seconds = text(), chance.choice(["", text()]), chance.choice([*TAGS]), chance.random()
            own, message = chance.choice([{}, {"file": text()}]), text() if TAGS[outcome] else ""
            case = SubElement(parent, "testcase", own, name=name, classname=group, time=repr(seconds))
            SubElement(case, chance.choice(["system-out", "properties", "flakyFailure"])).text = text()
            if message:
                SubElement(case, TAGS[outcome], message=message)
            identity = f"{group}::{name}" if group else name
            expected.append(CaseResult(identity, own.get("file", file), name, outcome, message))

    root = Element(chance.choice(["testsuites", "testsuite"]))
    fill(root, "", 0)
    return tostring(root, chance.choice(["utf-8", "utf-16", "us-ascii"]), xml_declaration=True), expected


def test_every_case_is_read_wherever_it_stands_and_damage_never_raises():
    chance = random.Random(3)
    for _ in range(300):
        report, expected = random_report(chance)
        assert read_junit(report) == expected, report
        at = chance.randrange(len(report) - 2)
        assert read_junit(report[:at]) is None
        damaged = read_junit(report[:at] + chance.randbytes(1) + report[at + 1 :])
        assert len(damaged or ()) <= len(expected)


@pytest.mark.parametrize(
    ("inside", "outcome", "message"),
    [
        ('<skipped/><failure message="no">why</failure>', "failed", "no\nwhy"),
        ('<failure message="first"/><error message="in tear-down"/>', "failed", "first"),
        ("<failure/>", "failed", ""),
        ("<failure>\x1b[31mred\x00</failure>", "failed", "red"),  # XML forbids both, and runners write them.
        ("<system-out><![CDATA[<!ENTITY a 'b'><failure/>]]></system-out>", "passed", ""),
        ('<error message="collection failure">E   Oops</error>', "unbuilt", "Oops\nE   Oops"),
    ],
)
def test_outcomes(inside, outcome, message):
    (case,) = read_junit(f'\n <testsuite><testcase name="a">{inside}</testcase></testsuite>'.encode())
    assert (case.outcome, case.message) == (outcome, message)


@pytest.mark.parametrize("time", ["", "soon", "nan", "inf", "-1"])
def test_a_time_that_is_no_number_does_not_lose_the_case(time):
    (case,) = read_junit(f'<testsuite><testcase name="a" time="{time}"/></testsuite>'.encode())
    assert (case.name, case.outcome) == ("a", "passed")


ENTITY = '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>'


@pytest.mark.parametrize("report", [None, b"", b"3 passed", b"<html/>", ENTITY.encode(), ENTITY.encode("utf-16")])
def test_what_is_no_report(report):
    assert read_junit(report) is None
