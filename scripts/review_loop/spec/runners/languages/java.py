"""Java's tests, run by Maven or Gradle in a shell and read from their JUnit XML."""

from pathlib import Path

from review_loop.core.git.snapshot import Snapshot
from review_loop.spec.runners.base import Package, SuiteCommand, Toolchain
from review_loop.spec.runners.environment import SuiteEnvironment, folders_above, has_any, tool_home
from review_loop.spec.sandbox.access import find_program

_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")


def _detect(snapshot: Snapshot, folder: str) -> SuiteCommand | None:
    """Detect only the root of a multi-module build, since a module needs its siblings."""

    def is_above(*names: str) -> bool:
        return any(has_any(snapshot, directory, *names) for directory in folders_above(folder))

    if has_any(snapshot, folder, "pom.xml") and not is_above("pom.xml"):
        return SuiteCommand("mvn --offline --batch-mode test", "**/target/surefire-reports/TEST-*.xml")
    if has_any(snapshot, folder, *_GRADLE_SETTINGS, *_GRADLE_BUILDS) and not is_above(*_GRADLE_SETTINGS):
        return SuiteCommand("gradle --offline --no-daemon cleanTest test", "**/build/test-results/test/*.xml")
    return None


def _set_up(env: SuiteEnvironment, _: Package) -> None:
    """Share what Maven and Gradle have downloaded, and not the credentials that they keep beside it."""
    for name in ("java", "mvn", "gradle"):
        if program := find_program(name, env.copy.checkout):
            env.use_program(name, program)
            env.readable += [program.resolve().parent.parent / part for part in ("conf", "boot", "release")]
    if "JAVA_HOME" in env.variables:
        env.readable.append(Path(env.variables["JAVA_HOME"]))
    env.share_in_home(Path.home() / ".m2/repository", ".m2/repository")
    caches = tool_home("GRADLE_USER_HOME", ".gradle") / "caches"
    env.readable.append(caches)
    env.variables["GRADLE_RO_DEP_CACHE"] = str(caches)
    # Java takes the home folder from the system's list of users, and not from HOME.
    env.add_options("JAVA_TOOL_OPTIONS", f'"-Duser.home={env.copy.home}" "-Djava.io.tmpdir={env.copy.tmp}"')


TOOLCHAIN = Toolchain(
    family="java",
    detect=_detect,
    set_up=_set_up,
    needed_by=("pom.xml", *_GRADLE_BUILDS, ".java", "mvn", "gradle", "java"),
    build_errors=(r"^\[ERROR\] (.+?\.java):\[\d+,\d+\] .*", r"^(\S.*?\.java):\d+: error: .*"),  # Maven's and javac's.
    build_failed=r"COMPILATION ERROR|\.java:\d+: error:",
)
