"""How a file's tests run when nobody has said: by its language, and the nearest manifest that has tests below it."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.languages.table import Language, language_of
from review_loop.spec.runners.commands import RunnerName, SuiteCommand, parse_command
from review_loop.spec.sandbox.scratch_copy import GIT_LOCK

PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "pytest.toml", "tox.ini")
PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_LARGEST_MANIFEST = 5_000_000
_NODE_LANGUAGES = (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)

_Probe = Callable[[str], SuiteCommand | None]


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, down to "" for the top."""
    while path:
        yield (path := posixpath.dirname(path))


def read_text(snapshot: Snapshot, path: str) -> str:
    try:
        with GIT_LOCK:
            data = snapshot.read(path, _LARGEST_MANIFEST) if path in snapshot.entries else None
    except Unreadable:
        return ""
    return (data or b"").decode("utf-8-sig", "replace")


def node_manifest(snapshot: Snapshot, folder: str) -> dict[str, Any]:
    try:
        manifest = json.loads(read_text(snapshot, posixpath.join(folder, "package.json")))
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


class SuiteDetector:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._known: dict[tuple[_Probe, str], SuiteCommand | None] = {}

    def find(self, path: str, within: str) -> tuple[str, SuiteCommand] | None:
        """The folder and recipe for a file, looking no higher than the folder `within`."""
        folders = [folder for folder in folders_above(path) if len(folder) >= len(within)]
        probes = self._probes(language_of(path))
        for folder in folders:
            for probe in probes:
                if (probe, folder) not in self._known:
                    self._known[probe, folder] = probe(folder)
                if recipe := self._known[probe, folder]:
                    return folder, recipe
        # Python needs no manifest, and a project with no tests yet can still be given checks.
        if language_of(path) == Language.PYTHON:
            nearest = next((folder for folder in folders if self._has(folder, *PYTHON_MANIFESTS)), None)
            if self._has_python_tests(within):
                return within, parse_command("pytest")
            if nearest is not None:
                return nearest, parse_command("pytest")
        return None

    def _probes(self, language: Language | None) -> tuple[_Probe, ...]:
        by_language: dict[Language | None, _Probe] = {
            Language.PYTHON: self._python,
            **dict.fromkeys(_NODE_LANGUAGES, self._node),
            Language.GO: self._go,
            Language.RUST: self._rust,
            Language.JAVA: self._java,
        }
        return (by_language[language],) if language in by_language else tuple(dict.fromkeys(by_language.values()))

    def _python(self, folder: str) -> SuiteCommand | None:
        if not self._has(folder, *PYTHON_MANIFESTS):
            return None
        names = (posixpath.join(folder, name) for name in PYTHON_MANIFESTS)
        names_its_tests = any("python_files" in read_text(self._snapshot, name) for name in names)
        return parse_command("pytest") if names_its_tests or self._has_python_tests(folder) else None

    def _node(self, folder: str) -> SuiteCommand | None:
        manifest = node_manifest(self._snapshot, folder)
        script = str(_section(manifest, "scripts").get("test", ""))
        if (recipe := parse_command(script)).runner in (RunnerName.VITEST, RunnerName.JEST):
            return recipe
        needs = _section(manifest, "dependencies") | _section(manifest, "devDependencies")
        # A script such as `lint && vitest --coverage` does too much: a plant that only upsets lint is not caught.
        steps = (parse_command(step) for step in script.split("&&"))
        if step := next((step for step in steps if step.runner in (RunnerName.VITEST, RunnerName.JEST)), None):
            return step
        for name in ("vitest", "jest"):
            configs = (f"{name}.config.{suffix}" for suffix in ("js", "mjs", "cjs", "ts", "mts", "cts", "json"))
            if (name in needs or name in manifest or self._has(folder, *configs)) and name not in script:
                return parse_command(name)
        return parse_command("npm test") if script.strip() and "no test specified" not in script else None

    def _go(self, folder: str) -> SuiteCommand | None:
        return parse_command("go test ./...") if self._has(folder, "go.mod") else None

    def _rust(self, folder: str) -> SuiteCommand | None:
        return parse_command("cargo test --offline --no-fail-fast") if self._has(folder, "Cargo.toml") else None

    def _java(self, folder: str) -> SuiteCommand | None:
        # A module is built from the top of its build, which knows its siblings.
        if self._has(folder, "pom.xml") and not any(self._has(each, "pom.xml") for each in folders_above(folder)):
            return parse_command("mvn --offline --batch-mode test", "**/target/surefire-reports/TEST-*.xml")
        settings = ("settings.gradle", "settings.gradle.kts")
        is_top = not any(self._has(each, *settings) for each in folders_above(folder))
        if is_top and self._has(folder, *settings, "build.gradle", "build.gradle.kts"):
            return parse_command("gradle --offline --no-daemon cleanTest test", "**/build/test-results/test/*.xml")
        return None

    def _has(self, folder: str, *names: str) -> bool:
        return any(posixpath.join(folder, name) in self._snapshot.entries for name in names)

    def _has_python_tests(self, folder: str) -> bool:
        prefix = posixpath.join(folder, "")
        return any(path.startswith(prefix) and PYTHON_TEST.search(path) for path in self._snapshot.entries)


def _section(manifest: dict[str, Any], name: str) -> dict[str, Any]:
    return manifest[name] if isinstance(manifest.get(name), dict) else {}
