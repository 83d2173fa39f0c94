"""Two packages in one environment. One reaches PostgreSQL by its port and the other by its socket."""

import subprocess

from workspaces import config, mutate

from reviews import Review, statuses
from toolchains import make_venv

DATABASE = """\
import os
import subprocess


def ask(query):
    command = [os.environ["PSQL"], "-XAtc", query, os.environ.get("STORE_URL") or os.environ["BILLING_URL"]]
    return int(subprocess.run(command, capture_output=True, check=True).stdout)
"""
STOCK = """\
from store.database import ask


def is_low():
    return ask("select count from stock") {}
"""
SHIPPING = """\
from store.database import ask


def is_free(total):
    return total {} ask("select free_from from rates")
"""
STORE_TEST = "from store.stock import is_low\n\n\ndef test_{}():\n    assert is_low() is True\n"
BILLING_TEST = "from billing.shipping import is_free\n\n\ndef test_{}():\n    assert is_free({}) is True\n"


def test_mutate_and_spec_run(repo, landlock, bubblewrap, postgres, monkeypatch):
    tables = "create table stock as select 3 as count; create table rates as select 50 as free_from"
    subprocess.run([postgres.psql, "-Xqc", tables, postgres.url], check=True)
    monkeypatch.setenv("PSQL", str(postgres.psql))
    monkeypatch.setenv("STORE_URL", postgres.url)
    monkeypatch.setenv("BILLING_URL", f"host={postgres.socket.parent} port={postgres.port} user=postgres")
    client = [str(postgres.psql.parents[1])]
    packages = [
        {"folder": name, "environment": ["PSQL", f"{name.upper()}_URL"], "services": [service], "readable": client}
        for name, service in (("store", postgres.port), ("billing", str(postgres.socket)))
    ]
    files = {".gitignore": ".venv/\n", "store/src/store/database.py": DATABASE, **config(*packages)}
    site = make_venv(repo.path / ".venv")
    for name in ("store", "billing"):
        files |= {f"{name}/pyproject.toml": "", f"{name}/src/{name}/__init__.py": ""}
        (site / f"{name}.pth").write_text(f"{repo.path}/{name}/src\n")
    files["store/tests/test_stock.py"] = STORE_TEST.format("low")
    files["billing/tests/test_shipping.py"] = BILLING_TEST.format("free", 60)
    stock, shipping = "store/src/store/stock.py", "billing/src/billing/shipping.py"
    repo.commit(files | {stock: STOCK.format("< 3"), shipping: SHIPPING.format(">")})
    repo.write({stock: STOCK.format("<= 3"), shipping: SHIPPING.format(">=")})

    with monkeypatch.context() as patched:  # One command in each sandbox.
        patched.setenv("REVIEW_LOOP_BUBBLEWRAP", "off")
        patched.delenv("REVIEW_LOOP_LANDLOCK")
        report = mutate(repo)
    assert report["fence"]["level"] == "landlock"
    mutants = report["mutants"]
    boundaries = {each["path"]: each["outcome"] for each in mutants if each["kind"] == "boundary"}
    assert boundaries == {stock: "caught", shipping: "survived"}

    review = Review(repo, "- Stock is low at 3 or fewer.\n- Shipping is free from the rate's total.\n")
    checks = {"store": STORE_TEST.format("r1_low"), "billing": BILLING_TEST.format("r2_free", 50)}
    for file in review.started["check_files"]:
        path = file.removeprefix(f"{review.checks.path}/")
        review.checks.write({path: checks.pop(path.partition("/")[0])})
    review.seal()
    report = review.run(budget=120)
    assert statuses(report) == {"R1": "met", "R2": "met"}
    assert [each["shows"] for each in report["checks"]] == ["proves", "proves"]
    boundaries = {x["path"]: (x["checks"], x["tests"]) for x in report["mutants"] if x["kind"] == "boundary"}
    assert boundaries == {stock: ("caught", "caught"), shipping: ("caught", "survived")}
    assert report["fence"]["level"] == "bubblewrap"
