"""Any other runner: a shell command, read by its JUnit XML or else by its exit code."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator

from review_loop.core.errors import Failure
from review_loop.core.text import shorten
from review_loop.spec.runners.junit import read_junit
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.runners.runner import REPORT, CaseSelection, RunnerReport, SuiteRunner
from review_loop.spec.sandbox.process import ProcessResult

_NOT_FOUND = 127
_MISSING = re.compile(r"([^\s:]+): (?:(?:command )?not found|No such file or directory)$")
_CARGO_TEST = re.compile(r"^test (\S.*?) \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_CARGO_OUTCOMES = {"ok": CaseOutcome.PASSED, "FAILED": CaseOutcome.FAILED, "ignored": CaseOutcome.SKIPPED}
_BUILD_ERRORS = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^error(?:\[E\d+\])?: .*\n +--> (.+?):\d+:\d+$",  # rustc
        r"^\[ERROR\] (.+?\.java):\[\d+,\d+\] .*",  # Maven
        r"^(\S.*?\.java):\d+: error: .*",  # javac
        r"^(\S.*?\.[cm]?tsx?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .*",
        r"^(?:.*Exception during run: )?(?:file://)?(/.*?\.[cm]?[jt]sx?):\d+\n(?:.*\n){1,3}SyntaxError: .*",  # Node.js
        r'^ *File "(.+?)", line \d+\n(?:.*\n){0,2}(?:Syntax|Indentation)Error: .*',
    )
)


class ShellRunner(SuiteRunner):
    def base(self) -> list[str]:
        return self._shell(CaseSelection())

    def prepare(self, selection: CaseSelection) -> list[str]:
        for path in self._reports():  # An earlier run's report must not pass for this one's.
            self.site.copy.add(path, None)
        return self._shell(selection)

    def read(self, ended: ProcessResult, selection: CaseSelection) -> RunnerReport:
        missing = _MISSING.search(ended.output.strip()[-300:]) if ended.code == _NOT_FOUND else None
        if missing and missing[1] in self.package.command.split():
            raise Failure(
                f"the test command `{shorten(self.package.command, 100)}` cannot run: {missing[1]} was not found.",
                _how_to_reach(missing[1]),
            )
        cases = list(self._cases(ended))
        if ended.code and not cases:
            cases = list(
                {case.file: case for case in reversed(list(self._unbuilt(self.readable(ended.output))))}.values()
            )
        promises_a_report = self.package.recipe.junit or "{junit}" in self.package.command or self._is_cargo
        return RunnerReport(cases if cases or promises_a_report else None, ended.code)

    @property
    def _is_cargo(self) -> bool:
        words = self.package.command.split()
        return words[:2] == ["cargo", "test"] and not {"-q", "--quiet", "--"}.intersection(words)

    def _shell(self, selection: CaseSelection) -> list[str]:
        quote = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        files = [] if selection.ids else [f"./{self.package.inside(file)}" for file in selection.files]
        values = {"{junit}": quote([str(self.site.copy.notes / REPORT)]), "{files}": quote(files)}
        command = re.sub(r"\{junit\}|\{files\}", lambda match: values[match[0]], self.package.command)
        return [os.environ["COMSPEC"], "/d", "/c", command] if sys.platform == "win32" else ["/bin/sh", "-c", command]

    def _reports(self) -> list[str]:
        found = self.site.folder.glob(self.package.recipe.junit) if self.package.recipe.junit else ()
        paths = (self.site.from_top(str(file)) for file in found if file.is_file())
        return sorted(path for path in paths if self.site.copy.can_hold(path))

    def _cases(self, ended: ProcessResult) -> Iterator[CaseResult]:
        for report in (self.site.copy.read_note(REPORT), *map(self.site.copy.read, self._reports())):
            for case in read_junit(report) or ():
                yield case._replace(file=self.site.from_top(case.file) if case.file else "")
        for name, word in _CARGO_TEST.findall(ended.output) if self._is_cargo else ():
            message = ended.output.partition(f"---- {name} stdout ----\n")[2] if word == "FAILED" else ""
            yield CaseResult(name, "", name, _CARGO_OUTCOMES[word], re.split(r"\n(?:---- |failures:)", message)[0])

    def _unbuilt(self, output: str) -> Iterator[CaseResult]:
        lines = "\n".join(line[:500] for line in output[-200_000:].splitlines())
        for match in (match for pattern in _BUILD_ERRORS for match in pattern.finditer(lines)):
            file = self.site.from_top(match[1])
            yield CaseResult(file, file, "", CaseOutcome.UNBUILT, match[0])


def _how_to_reach(program: str) -> str:
    folder, _, name = program.rpartition("/")
    if folder and not os.path.isabs(program):
        return f"the scratch copy leaves out ignored files. If this is in a virtualenv, write just `{name}`"
    return "install it or correct the command; if it is outside PATH, add its folder to `readable` in `tests:`"
