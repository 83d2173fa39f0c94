"""Conventions of the source that no linter checks."""

import ast
import re
from collections import defaultdict

import jsonschema
import pytest

from pack import schemas
from repos import PROJECT

PACKAGE = PROJECT / "scripts/review_loop"


@pytest.fixture(scope="module")
def nodes():
    files = sorted(PACKAGE.rglob("*.py"))
    return [(str(file.relative_to(PACKAGE)), node) for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


def test_no_two_classes_share_a_name(nodes):
    files_by_name = defaultdict(list)
    for file, node in nodes:
        if isinstance(node, ast.ClassDef):
            files_by_name[node.name].append(file)
    assert "Change" in files_by_name
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}


def multiplies_by_a_truth_value(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    return any(
        isinstance(side, ast.Compare) or re.match(r"not |bool\(|any\(|all\(|(\w+\.)*(is|has)_\w+$", ast.unparse(side))
        for side in (node.left, node.right)
    )


def test_nothing_is_multiplied_by_a_truth_value(nodes):
    assert multiplies_by_a_truth_value(ast.parse("[note] * (not chosen)", mode="eval").body)
    assert [f"{file}:{node.lineno}" for file, node in nodes if multiplies_by_a_truth_value(node)] == []


def test_every_output_schema_is_generated_and_current():
    generated = schemas.texts()
    on_disk = {
        file: file.read_text(encoding="utf-8")
        for file in schemas.FOLDER.iterdir()
        if file.name.removesuffix(".schema.json") not in schemas.INPUT
    }
    stale = [file.name for file in generated.keys() | on_disk.keys() if generated.get(file) != on_disk.get(file)]
    assert stale == [], "run: scripts/check --reference"


@pytest.mark.parametrize("extra", [{"found": "many"}, {"found": 1}])
def test_a_wrong_or_partial_document_does_not_pass_as_a_shorter_one(extra):
    validator = jsonschema.Draft202012Validator(schemas.schema_of(schemas.documents()["lessons-drafts"]))
    assert validator.is_valid({"schema_version": 1, "drafts": []})
    assert not validator.is_valid({"schema_version": 1, "drafts": [], **extra})


def test_every_path_in_the_map_exists():
    paths = re.findall(r"`([\w.-]+/[\w./-]*)`", (PROJECT / "ARCHITECTURE.md").read_text(encoding="utf-8"))
    assert len(paths) > 50
    assert [path for path in paths if not ((PACKAGE / path).exists() or (PROJECT / path).exists())] == []
