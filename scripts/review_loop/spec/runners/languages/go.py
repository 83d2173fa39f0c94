"""Go's tests, run by `go test`. A case's id is its folder and name: `cart::TestTotal/empty`."""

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
from review_loop.core.git.snapshot import Snapshot
from review_loop.spec.runners.base import CaseSelection, Package, RunnerReport, SuiteCommand, SuiteRunner, Toolchain
from review_loop.spec.runners.environment import SuiteEnvironment, ask_program, folder_and_above, has_any
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.sandbox.access import find_program
from review_loop.spec.sandbox.process import EndReason, ProcessResult

_OUTCOMES = {"pass": CaseOutcome.PASSED, "fail": CaseOutcome.FAILED, "skip": CaseOutcome.SKIPPED}
_TEST_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_COMPILER_ERROR = re.compile(r"^(\S.*?\.go):\d+(?::\d+)?: .*(?:\n\t.*)*", re.MULTILINE)
_NOT_BUILT = re.compile(r"^FAIL\s+(\S+) \[(?:build|setup) failed\]", re.MULTILINE)
_PROGRESS_LINE = re.compile(r"^(?:=== |\s*--- (?:PASS|FAIL|SKIP): ).*\n?", re.MULTILINE)
# These are part of the build cache's keys, and may come from a file in the home folder.
_SETTINGS = ("GOFLAGS", "GOEXPERIMENT", "GOTOOLCHAIN", "CGO_ENABLED", "CC", "CXX", "CGO_CFLAGS", "CGO_LDFLAGS")


class GoTest(SuiteRunner):
    name = "go"
    command_pattern = "go test"
    suffixes = (".go",)
    default_naming = "*_test.go"
    has_tests_beside_code = True
    quotes_syntax_errors = False

    def command_line(self, selection: CaseSelection) -> list[str]:
        if "go" not in self.env.programs:
            raise Failure("the tests need Go, which was not found.", "install it, and put it on PATH")
        return [str(self.env.programs["go"]), "test", *self.arguments(selection, ("-coverpkg", "-run", "-tags"))]

    def prepare(self, selection: CaseSelection) -> list[str]:
        go, test, *own = self.command_line(selection)
        # Without vet, which would refuse a mutant such as `a == a` that compiles and runs.
        argv = [go, test, "-json", "-count=1", "-vet=off", "-timeout=0"]
        if selection.stop_at_first:
            argv.append("-failfast")
        if not selection.files:
            return [*argv, *own]
        names = {name for file in selection.files for name in _TEST_FUNCTION.findall(self._text(file))}
        folders = set(map(posixpath.dirname, selection.files))
        packages = (f"./{self.package.relative_path(folder)}" for folder in sorted(folders))
        return [*argv, *own, f"-run=^({'|'.join(sorted(names))})$", *packages]

    def read(self, process: ProcessResult, selection: CaseSelection) -> RunnerReport:
        printed: dict[tuple[str, str], list[str]] = defaultdict(list)  # By (package, test); either may be "".
        ends = {}
        for event in _events(process.output):
            key = event.get("Package", ""), event.get("Test", "")
            printed[key].append(event.get("Output", ""))
            if event["Action"] in _OUTCOMES:
                ends[key] = _OUTCOMES[event["Action"]]
        texts = {key: _PROGRESS_LINE.sub("", "".join(parts)) for key, parts in printed.items()}
        files = {package: self._file_of_each_test(package) for package in {package for package, name in texts if name}}
        cases = list(self._build_failures(texts))
        unfinished = CaseOutcome.FAILED if process.reason == EndReason.EXITED else None  # The test crashed.
        for (package, name), text in texts.items():
            if name and (outcome := ends.get((package, name), unfinished)):
                file = files[package].get(name.partition("/")[0], "")
                message = "" if outcome == CaseOutcome.PASSED else text
                cases.append(CaseResult(f"{self._folder(package)}::{name}", file, name, outcome, message))
        # A package can fail with no test to blame, as after a panic in `init`.
        if not any(case.outcome in (CaseOutcome.FAILED, CaseOutcome.UNBUILT) for case in cases):
            for package, name in (key for key, outcome in ends.items() if outcome == CaseOutcome.FAILED):
                cases.append(CaseResult(self._folder(package), "", package, CaseOutcome.ERROR, texts[package, name]))
        return selection.narrow(cases, process.code)

    def plain_output(self, output: str) -> str:
        return "".join(event.get("Output", "") for event in _events(output))

    def _build_failures(self, texts: dict[tuple[str, str], str]) -> Iterator[CaseResult]:
        compiler = texts.get(("", ""), "")
        packages = _NOT_BUILT.findall("".join(text for (_, name), text in texts.items() if not name))
        errors = defaultdict(list)
        for match in _COMPILER_ERROR.finditer(compiler):
            errors[self.env.repository_path(match[1])].append(match[0])
        if packages or len(texts) == 1:
            for file, lines in errors.items():
                yield CaseResult(file, file, "", CaseOutcome.UNBUILT, "\n".join(dict.fromkeys(lines)))
        if not errors:
            yield from (CaseResult(self._folder(each), "", "", CaseOutcome.UNBUILT, compiler) for each in packages)

    def _folder(self, import_path: str) -> str:
        for folder in folder_and_above(self.package.folder):
            module = re.search(r'^module\s+"?([^\s"]+)', self._text(posixpath.join(folder, "go.mod")), re.MULTILINE)
            if module and f"{import_path}/".startswith(f"{module[1]}/"):
                return posixpath.join(folder, import_path[len(module[1]) + 1 :]).rstrip("/")
        return import_path

    def _file_of_each_test(self, import_path: str) -> dict[str, str]:
        files = (self.env.copy.root / self._folder(import_path)).glob("*_test.go")
        paths = (self.env.repository_path(str(file)) for file in files)
        return {name: path for path in paths for name in _TEST_FUNCTION.findall(self._text(path))}

    def _text(self, path: str) -> str:
        return (self.env.copy.read(path) or b"").decode(errors="replace")


def _events(output: str) -> Iterator[dict[str, Any]]:
    """Parse the output of `go test -json`. Before Go 1.24 the compiler's errors are plain lines among the events."""
    for line in output.split("\n"):
        try:
            event = json.loads(line) if line.startswith('{"') else {}
        except ValueError:
            event = {}
        yield event if "Action" in event else {"Action": "build-output", "Output": f"{line}\n"}


def _detect(snapshot: Snapshot, folder: str) -> SuiteCommand | None:
    return SuiteCommand("go test ./...") if has_any(snapshot, folder, "go.mod") else None


def _set_up(env: SuiteEnvironment, _: Package) -> None:
    found = find_program("go", env.copy.checkout)
    answer = found and ask_program(found, "env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE", *_SETTINGS)
    if not found or not answer:
        return
    settings = json.loads(answer)
    root, modules, cache = (Path(settings[name]) for name in ("GOROOT", "GOMODCACHE", "GOCACHE"))
    env.use_program("go", root / "bin" / found.name if (root / "bin" / found.name).is_file() else found)
    env.readable += [root, modules, cache]
    _seed_build_cache(own_cache := env.copy.home / "go-build", cache)
    ours = {"GOROOT": str(root), "GOMODCACHE": str(modules), "GOCACHE": str(own_cache), "GOPROXY": "off"}
    env.variables = {name: settings[name] for name in _SETTINGS if settings.get(name)} | env.variables | ours
    telemetry = env.copy.home / ".config/go/telemetry"  # Go would start an uploader for each new home folder.
    telemetry.mkdir(parents=True)
    (telemetry / "mode").write_text("off", encoding="ascii")


def _seed_build_cache(cache: Path, users_cache: Path) -> None:
    """Symlink each entry of the user's cache. Sharing it writable would let a change poison their later builds."""
    cache.mkdir()
    with contextlib.suppress(OSError):  # Windows may not allow links. The cache then starts empty.
        for folder in users_cache.glob("[0-9a-f][0-9a-f]"):
            os.mkdir(target := cache / folder.name)
            for name in os.listdir(folder):
                os.symlink(f"{folder}/{name}", f"{target}/{name}")


TOOLCHAIN = Toolchain(
    family="go",
    detect=_detect,
    set_up=_set_up,
    needed_by=("go.mod", ".go", "go"),
    runners=(GoTest,),
    build_failed=r"\[build failed\]",
)
