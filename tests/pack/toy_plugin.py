"""The real launcher over a ten-line program with one tiny dependency, so that a first run takes a second."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import zipfile

from pack.copies import PROJECT

PROGRAM = """\
import json, os, sys
import toy

def main():
    if "review" in sys.argv:
        import openai
    print(json.dumps({
        "arguments": sys.argv[1:], "toy": toy.VERSION, "toy_file": toy.__file__, "python": sys.version_info[:2],
        "pid": os.getpid(), "path": sys.path, "finders": [finder.__module__ for finder in sys.meta_path],
        "modules": sorted(sys.modules), "stdin": sys.stdin.read(),
    }))
    sys.exit(int(os.environ.get("EXIT", 0)))
"""


class ToyPlugin:
    def __init__(self, top):
        self.folder = top / "my plugin"
        self.home, self.work, self.wheels, self.bin = folders = [top / n for n in ("home", "work", "wheels", "bin")]
        for folder in folders:
            folder.mkdir()
        self.cache = top / "my cache"
        self.launcher = self.folder / "scripts/review-loop"
        shutil.copytree(
            PROJECT / "scripts/bootstrap", self.folder / "scripts/bootstrap", ignore=shutil.ignore_patterns("*cache*")
        )
        shutil.copyfile(PROJECT / "scripts/review-loop", self.launcher)
        self.program = self.folder / "scripts/review_loop/cli.py"
        self.program.parent.mkdir()
        self.program.write_text(PROGRAM)
        self.program.with_name("__init__.py").touch()
        (self.folder / "locks").mkdir()
        self.lock("1.0")
        self.environment = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "HOMEBREW_PREFIX": str(self.home / "brew"),
            "REVIEW_LOOP_CACHE": str(self.cache),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self.wheels.as_uri(),
        }

    def lock(self, version, name="toy", group="core"):
        wheel = self.wheels / f"{name}-{version}-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.writestr(f"{name}.py", f"VERSION = {version!r}\n")
            info = f"{name}-{version}.dist-info"
            archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            archive.writestr(f"{info}/RECORD", "".join(f"{name},,\n" for name in archive.namelist()))
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        (self.folder / f"locks/{group}.lock").write_text(f"{name}=={version} --hash=sha256:{digest}\n")

    def start(self, *arguments, python=(sys.executable,), **settings):
        """A setting of None is removed from the environment. Our own Python has the locked pip, which is quick."""
        environment = {name: str(value) for name, value in (self.environment | settings).items() if value is not None}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = [*python, self.launcher, *arguments]
        return subprocess.Popen(command, cwd=self.work, env=environment, start_new_session=True, **pipes)

    def run(self, *arguments, stdin="", **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(stdin)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def report(self, *arguments, **options):
        """What the program saw."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refusal(self, *arguments, **options):
        """The fault and the fix."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout) == (3, ""), done.stderr
        *_, fault, fix = done.stderr.splitlines()
        assert fault.startswith("error: "), done.stderr
        assert fix.startswith("fix:   "), done.stderr
        return fault, fix

    def environments(self):
        return sorted((self.cache / "environments").iterdir())
