"""Any other test command. It runs in a shell, and is read by its JUnit XML, its output or else its exit code."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator

from review_loop.core.errors import Failure
from review_loop.core.text import shorten
from review_loop.spec.runners.base import REPORT, CaseSelection, RunnerReport, SuiteRunner
from review_loop.spec.runners.junit import read_junit
from review_loop.spec.runners.languages import TOOLCHAINS
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.sandbox.process import ProcessResult

_NOT_FOUND_EXIT_CODE = 127
_MISSING_PROGRAM = re.compile(r"([^\s:]+): (?:(?:command )?not found|No such file or directory)$")


class ShellRunner(SuiteRunner):
    """Cannot stop at the first failure, and selects files only through `{files}`, so it may run extra tests."""

    name = "command"

    def command_line(self, selection: CaseSelection) -> list[str]:
        quote = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        files = [f"./{self.package.relative_path(file)}" for file in selection.files]
        values = {"{junit}": quote([str(self.env.copy.extras / REPORT)]), "{files}": quote(files)}
        command = re.sub(r"\{junit\}|\{files\}", lambda match: values[match[0]], self.package.command.text)
        return [os.environ["COMSPEC"], "/d", "/c", command] if sys.platform == "win32" else ["/bin/sh", "-c", command]

    def prepare(self, selection: CaseSelection) -> list[str]:
        for path in self._report_paths():  # Delete old reports, so they are not read as this run's.
            self.env.copy.add(path, None)
        return self.command_line(selection)

    def read(self, process: ProcessResult, selection: CaseSelection) -> RunnerReport:
        command = self.package.command
        missing = process.code == _NOT_FOUND_EXIT_CODE and _MISSING_PROGRAM.search(process.output.strip()[-300:])
        if missing and missing[1] in command.text.split():
            fault = f"the test command `{shorten(command.text, 100)}` cannot run: {missing[1]} was not found."
            raise Failure(fault, _missing_program_fix(missing[1]))
        cases = list(self._junit_cases())
        reports_cases = bool(command.junit) or "{junit}" in command.text
        for toolchain in TOOLCHAINS:
            if (printed := toolchain.cases_in_output(command.text, process.output)) is not None:
                cases += printed
                reports_cases = True
        if process.code and not cases:
            failures = list(self._build_failures(self.plain_output(process.output)))
            cases = list({case.file: case for case in reversed(failures)}.values())  # The first for each file.
        return RunnerReport(cases if cases or reports_cases else None, process.code)

    def _report_paths(self) -> list[str]:
        found = self.env.folder.glob(self.package.command.junit) if self.package.command.junit else ()
        paths = (self.env.repository_path(str(file)) for file in found if file.is_file())
        return sorted(filter(self.env.copy.is_safe_path, paths))

    def _junit_cases(self) -> Iterator[CaseResult]:
        for report in (self.env.copy.read_extra(REPORT), *map(self.env.copy.read, self._report_paths())):
            for case in read_junit(report) or ():
                yield case._replace(file=self.env.repository_path(case.file) if case.file else "")

    def _build_failures(self, output: str) -> Iterator[CaseResult]:
        lines = "\n".join(line[:500] for line in output[-200_000:].splitlines())
        for pattern in (pattern for toolchain in reversed(TOOLCHAINS) for pattern in toolchain.build_errors):
            for match in re.finditer(pattern, lines, re.MULTILINE):
                file = self.env.repository_path(match[1])
                yield CaseResult(file, file, "", CaseOutcome.UNBUILT, match[0])


def _missing_program_fix(program: str) -> str:
    folder, _, name = program.rpartition("/")
    if folder and not os.path.isabs(program):
        return f"the scratch copy leaves out ignored files. If this is in a virtualenv, write just `{name}`"
    return "install it or correct the command; if it is outside PATH, add its folder to `readable` in `tests:`"
