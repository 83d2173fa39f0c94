import json
import subprocess

from panel.scripts import FAULTY

FILE = "../golden.json"


def collect(repo, source, *options):
    done = repo.run("golden", "collect", FILE, "--from", source, "--format", "json", *options)
    assert done.code == 0, done.err
    return done.json("golden-collect")


def cases(repo):
    assert repo.run("golden", "check", FILE).code == 0
    return json.loads(repo.read(FILE))["cases"]


def edit(repo, how):
    document = json.loads(repo.read(FILE))
    how(document)
    repo.write({FILE: json.dumps(document)})


def apply(repo, diff, *options):
    """By git, which is the judge of what a diff is."""
    subprocess.run(["git", "apply", *options], cwd=repo.path, input=diff.encode(), check=True, capture_output=True)


def brings_the_faults(case):
    return f"+{FAULTY.splitlines()[1]}\n" in case["diff"]
