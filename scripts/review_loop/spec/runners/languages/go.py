"""`go test`. A case's id is its folder and name: `cart::TestTotal/empty`.

Go, with the user's modules and a build cache that starts as warm as theirs.
"""

import contextlib
import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from review_loop.core.errors import Failure
from review_loop.spec.runners.detect import folders_above
from review_loop.spec.runners.environment import SuiteEnvironment, ask_program, find_program
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.runners.runner import CaseSelection, RunnerReport, SuiteRunner, selected_cases
from review_loop.spec.sandbox.process import EndReason, ProcessResult

_OUTCOMES = {"pass": CaseOutcome.PASSED, "fail": CaseOutcome.FAILED, "skip": CaseOutcome.SKIPPED}
_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_COMPILER = re.compile(r"^(\S.*?\.go):\d+(?::\d+)?: .*(?:\n\t.*)*", re.MULTILINE)
_NOT_BUILT = re.compile(r"^FAIL\s+(\S+) \[(?:build|setup) failed\]", re.MULTILINE)
_FRAMING = re.compile(r"^(?:=== |\s*--- (?:PASS|FAIL|SKIP): ).*\n?", re.MULTILINE)


class GoTest(SuiteRunner):
    def base(self) -> list[str]:
        return self._start(CaseSelection())

    def prepare(self, selection: CaseSelection) -> list[str]:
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

    def read(self, ended: ProcessResult, selection: CaseSelection) -> RunnerReport:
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
            outcome, seconds = ends.get(
                (package, name), (CaseOutcome.FAILED if ended.ending == EndReason.EXITED else None, 0)
            )
            if name and outcome:
                file = files[package].get(name.partition("/")[0], "")
                message = "" if outcome == CaseOutcome.PASSED else text
                cases.append(CaseResult(f"{self._folder(package)}::{name}", file, name, outcome, message, seconds))
        if not any(
            case.outcome in (CaseOutcome.FAILED, CaseOutcome.UNBUILT) for case in cases
        ):  # As after a panic in `init`.
            failed = (key for key, (outcome, _) in ends.items() if outcome == CaseOutcome.FAILED)
            cases += [CaseResult(self._folder(key[0]), "", key[0], CaseOutcome.ERROR, texts[key]) for key in failed]
        return selected_cases(cases, ended, selection)

    def readable(self, output: str) -> str:
        return "".join(event.get("Output", "") for event in _events(output))

    def _start(self, selection: CaseSelection) -> list[str]:
        if "go" not in self.site.programs:
            raise Failure("the tests need Go, which was not found.", "install it, and put it on PATH")
        return [str(self.site.programs["go"]), "test", *self.options(selection, ("-coverpkg", "-run", "-tags"))]

    def _unbuilt(self, texts: dict[tuple[str, str], str]) -> Iterator[CaseResult]:
        compiler = texts.get(("", ""), "")
        packages = _NOT_BUILT.findall("".join(text for (_, name), text in texts.items() if not name))
        errors = defaultdict(list)
        for match in _COMPILER.finditer(compiler):
            errors[self.site.from_top(match[1])].append(match[0])
        if packages or len(texts) == 1:
            for file, lines in errors.items():
                yield CaseResult(file, file, "", CaseOutcome.UNBUILT, "\n".join(dict.fromkeys(lines)))
        if not errors:
            yield from (
                CaseResult(self._folder(package), "", "", CaseOutcome.UNBUILT, compiler) for package in packages
            )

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


# These are part of the build cache's keys, and may come from a file in the home folder.
_SETTINGS = ("GOFLAGS", "GOEXPERIMENT", "GOTOOLCHAIN", "CGO_ENABLED", "CC", "CXX", "CGO_CFLAGS", "CGO_LDFLAGS")


def set_up_go(site: SuiteEnvironment) -> None:
    found = find_program("go", site.copy.checkout)
    answer = found and ask_program(found, "env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE", *_SETTINGS)
    if not found or not answer:
        return
    settings = json.loads(answer)
    root, modules, cache = (Path(settings[name]) for name in ("GOROOT", "GOMODCACHE", "GOCACHE"))
    site.use("go", root / "bin" / found.name if (root / "bin" / found.name).is_file() else found)
    site.readable += [root, modules, cache]
    own = {
        "GOROOT": str(root),
        "GOMODCACHE": str(modules),
        "GOCACHE": str(_seed_build_cache(site, cache)),
        "GOPROXY": "off",
    }
    site.environment = {name: settings[name] for name in _SETTINGS if settings.get(name)} | site.environment | own
    telemetry = site.copy.home / ".config/go/telemetry"  # Or each new home starts a process to upload it.
    telemetry.mkdir(parents=True)
    (telemetry / "mode").write_text("off", encoding="ascii")


def _seed_build_cache(site: SuiteEnvironment, cache: Path) -> Path:
    """A link to each entry. Were the user's cache writable, a change could plant code in their later builds."""
    seeded = site.copy.home / "go-build"
    seeded.mkdir()
    with contextlib.suppress(OSError):  # Windows may not allow links. The cache then starts cold.
        for folder in cache.glob("[0-9a-f][0-9a-f]"):
            os.mkdir(target := seeded / folder.name)
            for name in os.listdir(folder):
                os.symlink(f"{folder}/{name}", f"{target}/{name}")
    return seeded
