"""Is it a test file?"""

import subprocess

import pytest

from review_loop.core.languages.roles import TEST_FILE_GLOBS, is_test_file, naming_of_test, subject_name

TESTS = {  # Each with the convention that its name follows.
    "tests/test_cart.py": "test_*.py",
    "shop/cart_test.py": "*_test.py",
    "shop/tests.py": None,
    "conftest.py": None,
    "tests/helpers.py": None,
    "cart/cart_test.go": "*_test.go",
    "cart/testdata/order.json": None,
    "src/cart.test.tsx": "*.test.tsx",
    "src/cart.spec.js": "*.spec.js",
    "src/__mocks__/cart.js": None,
    "test/cart_test.js": "*_test.js",
    "spec/models/cart_spec.rb": "*_spec.rb",
    "src/test/java/CartTest.java": "*Test.java",
    "src/test/java/CartTests.java": "*Tests.java",
    "src/cart/tests.rs": None,
}
NOT_TESTS = (
    "shop/contest.py", "shop/latest.py", "shop/testing.py", "api/openapi_spec.py", "api/spec/load.py", "src/ab_test.ts",
    "src/main/java/ClusterTest.java", "src/test.js",
)  # fmt: skip


@pytest.mark.parametrize("path", [*TESTS, *NOT_TESTS, "shop/migrations/0002_drop_test.py"])
def test_a_file_is_a_test_by_its_folder_or_its_name(path):
    assert (is_test_file(path), naming_of_test(path)) == (path in TESTS, TESTS.get(path))


def test_git_picks_the_same_files_by_the_globs(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitattributes").write_text("".join(f"{glob} is-test\n" for glob in TEST_FILE_GLOBS))

    command = ["git", "-C", tmp_path, "check-attr", "is-test", "--", *TESTS, *NOT_TESTS]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()

    assert [line.partition(":")[0] for line in lines if line.endswith(": set")] == list(TESTS)


def test_a_module_and_its_tests_share_a_name():
    paths = ("shop/cart/__init__.py", "tests/test_cart.py", "cart_test.go", "src/cart.spec.ts", "cartTests.java")

    assert {subject_name(path) for path in paths} == {"cart"}
