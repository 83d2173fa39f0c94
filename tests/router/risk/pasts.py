"""Histories of any shape, written in one run of `git fast-import`."""

import subprocess
from dataclasses import dataclass, field

DAY = 86400
INDEX = ".git/review-loop/history.sqlite"


def module(name, **bodies):
    """Three functions. A keyword gives one of them another second line."""
    return "".join(
        f"def {each}(order):\n    {name}_{each} = order.{each}\n    {bodies.get(each, f'log_{each}(order)')}\n"
        f"    return {name}_{each}\n\n\n"
        for each in ("price", "tax", "total")
    )


@dataclass
class Story:
    """Commits are named by their number, from 1."""

    author: str = "Ann <ann@example.com>"
    stream: list = field(default_factory=list)
    trees: dict = field(default_factory=lambda: {0: {}})
    time: int = 1_500_000_000

    @property
    def last(self):
        return len(self.trees) - 1

    def add(self, files, message="Work", *, parents=None, days=1):
        """None deletes a file. A merge takes its first parent's files, and these."""
        parents = [self.last] if parents is None else parents
        number, self.time = self.last + 1, self.time + days * DAY
        self.trees[number] = {path: text for path, text in (self.trees[parents[0]] | files).items() if text is not None}
        lines = [f"commit refs/tags/{number}", f"committer {self.author} {self.time} +0000", _data(message)]
        lines += [f"{'merge' if at else 'from'} refs/tags/{each}" for at, each in enumerate(parents) if each]
        for path, text in files.items():
            quoted = "".join(f"\\{byte:03o}" for byte in path.encode(errors="surrogateescape"))
            lines.append(f'D "{quoted}"' if text is None else f'M 100644 inline "{quoted}"\n{_data(text)}')
        self.stream.append("\n".join(lines) + "\n\n")
        return number

    def write(self, repo, main=None):
        """Each commit is also a tag. It gives their ids."""
        stream = "".join(self.stream) + f"reset refs/heads/main\nfrom refs/tags/{main or self.last}\n"
        subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=repo.path, input=stream.encode(), check=True)
        return dict(enumerate(repo.git("rev-parse", *map(str, range(1, self.last + 1))).split(), 1))


def _data(text):
    return f"data {len(text.encode())}\n{text}"


def shop(cart="shop/cart.py", **options):
    """Seven commits. The third and the fifth fix `tax` in the cart."""
    story = Story(**options)
    story.add({cart: module("cart"), "shop/menu.py": module("menu")}, "Start")
    story.add({cart: module("cart", tax="check_rate(order)")}, "Check the rate")
    story.add({cart: module("cart", tax="check_rate(order, 1)")}, "Fix the wrong rate")
    story.add({"shop/menu.py": module("menu", tax="check_rate(order)")}, "Check the menu")
    story.add({cart: module("cart", tax="check_rate(order, 1)\n    round_half(order)")}, "Fix a crash in rounding")
    story.add({"shop/menu.py": module("menu", tax="check_rate(order, 2)")}, "Use the second rate")
    story.add({"README.md": "# Shop\n"}, "Fix a typo")
    return story


def edit(story, *paths, function="tax", on=None):
    """A commit that changes one line of a function in each file."""
    on = on or story.last
    files = {path: story.trees[on][path].replace(f"= order.{function}", f"= order.net_{function}") for path in paths}
    return story.add(files, parents=[on])


def index(repo, ref="main"):
    result = repo.run("risk", "index", "--policy-ref", ref, "--format", "json")
    assert result.code == 0, result.err
    return result.json("risk-index")


def routed(repo, commit, *more):
    return repo.route("--base", f"{commit}^", "--head", commit, "--policy-ref", f"{commit}^", *more)


def from_history(route):
    return [reason for reason in route["reasons"] if reason["source"] == "history"]
