"""`go test`. A case's id is its folder and name: `cart::TestTotal/empty`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from review_loop.errors import Failure
from review_loop.fence.limits import Ended, Ending
from review_loop.suites.detect import folders_above
from review_loop.suites.results import Case, Outcome
from review_loop.suites.runners.base import Driver, Reading, Selection, narrowed

_OUTCOMES = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}
_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_COMPILER = re.compile(r"^(\S.*?\.go):\d+(?::\d+)?: .*(?:\n\t.*)*", re.MULTILINE)
_NOT_BUILT = re.compile(r"^FAIL\s+(\S+) \[(?:build|setup) failed\]", re.MULTILINE)
_FRAMING = re.compile(r"^(?:=== |\s*--- (?:PASS|FAIL|SKIP): ).*\n?", re.MULTILINE)


class GoTest(Driver):
    def base(self) -> list[str]:
        return self._start(Selection())

    def prepare(self, selection: Selection) -> list[str]:
        go, test, *typed = self._start(selection)
        # Without vet, which would refuse a plant such as `a == a` that compiles and runs.
        argv = [go, test, "-json", "-count=1", "-vet=off", "-timeout=0", *(["-failfast"] * selection.stop_at_first)]
        if selection.is_all:
            return [*argv, *typed]
        chosen = [each.partition("::") for each in selection.ids]
        names = {name.partition("/")[0] or ".*" for _, _, name in chosen}
        names |= {name for file in selection.files for name in self._functions(file)}
        folders = {*(folder for folder, _, _ in chosen), *map(posixpath.dirname, selection.files)}
        packages = (f"./{self.package.inside(folder)}" for folder in sorted(folders))
        return [*argv, *typed, f"-run=^({'|'.join(sorted(names))})$", *packages]

    def read(self, ended: Ended, selection: Selection) -> Reading:
        said: dict[tuple[str, str], list[str]] = defaultdict(list)
        ends = {}
        for event in _events(ended.output):
            key = event.get("Package", ""), event.get("Test", "")
            said[key].append(event.get("Output", ""))
            if event["Action"] in _OUTCOMES:
                ends[key] = _OUTCOMES[event["Action"]], event.get("Elapsed", 0)
        texts = {key: _FRAMING.sub("", "".join(parts)) for key, parts in said.items()}
        files = {package: self._test_files(package) for package in {package for package, name in texts if name}}
        cases = list(self._unbuilt(texts))
        for (package, name), text in texts.items():
            # A test with no end took its process down.
            outcome, seconds = ends.get((package, name), (Outcome.FAILED if ended.ending == Ending.EXITED else None, 0))
            if name and outcome:
                file = files[package].get(name.partition("/")[0], "")
                message = "" if outcome == Outcome.PASSED else text
                cases.append(Case(f"{self._folder(package)}::{name}", file, name, outcome, message, seconds))
        if not any(case.outcome in (Outcome.FAILED, Outcome.UNBUILT) for case in cases):  # As after a panic in `init`.
            failed = (key for key, (outcome, _) in ends.items() if outcome == Outcome.FAILED)
            cases += [Case(self._folder(key[0]), "", key[0], Outcome.ERROR, texts[key]) for key in failed]
        return narrowed(cases, ended, selection)

    def readable(self, output: str) -> str:
        return "".join(event.get("Output", "") for event in _events(output))

    def _start(self, selection: Selection) -> list[str]:
        if "go" not in self.site.programs:
            raise Failure("the tests need Go, which was not found.", "install it, and put it on PATH")
        return [str(self.site.programs["go"]), "test", *self.options(selection, ("-coverpkg", "-run", "-tags"))]

    def _unbuilt(self, texts: dict[tuple[str, str], str]) -> Iterator[Case]:
        compiler = texts.get(("", ""), "")
        packages = _NOT_BUILT.findall("".join(text for (_, name), text in texts.items() if not name))
        errors = defaultdict(list)
        for match in _COMPILER.finditer(compiler):
            errors[self.site.from_top(match[1])].append(match[0])
        if packages or len(texts) == 1:
            for file, lines in errors.items():
                yield Case(file, file, "", Outcome.UNBUILT, "\n".join(dict.fromkeys(lines)))
        if not errors:
            yield from (Case(self._folder(package), "", "", Outcome.UNBUILT, compiler) for package in packages)

    def _folder(self, package: str) -> str:
        for folder in folders_above(posixpath.join(self.package.folder, "file")):
            module = re.search(r'^module\s+"?([^\s"]+)', self._text(posixpath.join(folder, "go.mod")), re.MULTILINE)
            if module and f"{package}/".startswith(f"{module[1]}/"):
                return posixpath.join(folder, package[len(module[1]) + 1 :]).rstrip("/")
        return package

    def _test_files(self, package: str) -> dict[str, str]:
        paths = (
            self.site.from_top(str(file)) for file in (self.site.copy.root / self._folder(package)).glob("*_test.go")
        )
        return {name: path for path in paths for name in self._functions(path)}

    def _functions(self, path: str) -> list[str]:
        return _FUNCTION.findall(self._text(path))

    def _text(self, path: str) -> str:
        return (self.site.copy.read(path) or b"").decode(errors="replace")


def _events(output: str) -> Iterator[dict[str, Any]]:
    """Before Go 1.24 the compiler's errors are plain lines among the events."""
    for line in output.split("\n"):
        try:
            event = json.loads(line) if line.startswith('{"') else {}
        except ValueError:
            event = {}
        yield event if "Action" in event else {"Action": "build-output", "Output": f"{line}\n"}
