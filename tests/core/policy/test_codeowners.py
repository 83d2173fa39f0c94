import pytest

from lesson_files import CONFIG

MEDIUM = {CONFIG: 'floor:\n  - {paths: ["**"], level: medium}\n'}
GITHUB = """\
# Everything
*            @all
*.js         @js @org/web-team  # and a comment with @nobody
docs/*       docs@example.com
/build/logs/ @ops
apps/        @apps
/apps/free
**/cache     @cache
/app/[id]/   @routes
/my\\ files/  @spaces
Makefile     @make
!*.js        @negated
\\#notes      @escaped
/lib/        not-a-handle
"""
EXPECTED = {
    "a.txt": ["@all"],
    "deep/a.js": ["@js", "@org/web-team"],
    "docs/a.py": ["docs@example.com"],
    "docs/a/b.py": ["@all"],
    "build/logs/x/y.txt": ["@ops"],
    "src/build/logs/y.txt": ["@all"],
    "src/apps/a.txt": ["@apps"],
    "apps/free/a.txt": [],
    "x/cache/a.txt": ["@cache"],
    "app/[id]/a.txt": ["@routes"],
    "app/i/a.txt": ["@all"],
    "my files/a.txt": ["@spaces"],
    "x/makefile": ["@all"],
    "#notes": ["@all"],
    "lib/a.txt": ["@all"],
}


def owners(repo, files, paths):
    repo.commit(files | MEDIUM)
    repo.write({path: f"# {path}\n" for path in paths})
    route = repo.route()
    return {each["path"]: each["owners"] for each in route["files"]}, route


@pytest.mark.parametrize(
    "text", [GITHUB, "\ufeff" + GITHUB.replace("\n", "\r\n"), b"# caf\xe9\n" + GITHUB[13:].encode()]
)
def test_as_github_reads_it(repo, text):
    found, route = owners(repo, {"CODEOWNERS": text}, EXPECTED)
    assert found == EXPECTED
    assert route["warnings"][0]["text"].endswith("12, 13, 14.")


def test_only_the_first_file_is_read(repo):
    files = {".github/CODEOWNERS": "*.js @first\n", "CODEOWNERS": "* @second\n", "docs/CODEOWNERS": "* @third\n"}
    assert owners(repo, files, ["a.js", "a.txt"])[0] == {"a.js": ["@first"], "a.txt": []}


def test_a_file_over_githubs_limit_is_not_loaded(repo):
    found, route = owners(repo, {"CODEOWNERS": "* @all\n" + "#" * 3_000_000}, ["a.txt"])
    assert found == {"a.txt": []}
    assert "3 MB" in route["warnings"][0]["text"]


GITLAB = """\
* @all
!*.lock

[Docs][2] @writers @org/docs/team
docs/
guide/intro.md @dana

^[Advice] @optional
*.md

[DOCS]
/api/* @@maintainer
"""


@pytest.mark.parametrize("path", [".gitlab/CODEOWNERS", "CODEOWNERS"])
def test_gitlab_sections(repo, path):
    expected = {
        "x/docs/a.txt": ["@all", "@writers", "@org/docs/team"],
        "x/guide/intro.md": ["@all", "@dana", "@optional"],
        "api/a.txt": ["@all", "@@maintainer"],
        "api/v1/a.txt": ["@all"],
        "a.lock": [],
    }
    found, route = owners(repo, {path: GITLAB}, expected)
    assert found == expected
    approvals = route["approvals"]
    assert sorted(approvals["one_of"]) == [["@@maintainer"], ["@all"], ["@dana"], ["@writers", "@org/docs/team"]]
    assert {"owners": ["@writers", "@org/docs/team"], "count": 2, "section": "Docs"} in approvals["several_of"]
    assert approvals["count"] == 2
