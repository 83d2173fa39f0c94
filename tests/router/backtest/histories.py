"""Histories whose faults are known."""

from router.risk.pasts import Story, module

CONFIG = ".review-loop.yml"
CALM = [f"shop/calm{number}.py" for number in range(3)]


def rewrite(story, path, message="Work", also=(), **options):
    """It replaces the one line that the last such commit wrote."""
    line = f"check_rate(order, {story.last})"
    return story.add({each: module("m", tax=line) for each in (path, *also)}, message, **options)


def start(*paths, files=None, **options):
    """Five commits, which are too early to be scored."""
    story = Story(**options)
    story.add({path: module("m") for path in (*paths, *CALM)} | (files or {}), "Start")
    for number in range(4):
        story.add({"README.md": f"# Shop {number}\n"})
    return story


def rounds(story, hot, number, *, also=(), fixed=True):
    """Five commits each. It gives those that are faulty: one a round, in `hot`."""
    faulty = []
    for _ in range(number):
        faulty.append(rewrite(story, hot, also=also))
        rewrite(story, hot, "Fix the wrong rate" if fixed else "Work")
        for path in CALM:
            rewrite(story, path)
    return faulty


def backtest(repo, *options, age=("--min-age", 0)):
    result = repo.run("risk", "backtest", "--format", "json", *age, *options)
    assert result.code == 0, result.err
    assert "%" not in result.err  # Only a terminal is shown progress.
    return result.json("risk-backtest")


def printed(repo, *options):
    """The text, without its line breaks."""
    result = repo.run("risk", "backtest", *options)
    assert result.code == 0, result.err
    return " ".join(result.out.split())


def by_commit(document, field):
    return {change["commit"]: change[field] for change in document["changes"]}
