"""Every file that instructs our reviewers or another tool's is a rule (R3)."""

import pytest

from lesson_files import CONFIG, FILE, lesson
from review_loop.lessons.exporting.targets import TARGETS

RULES = [
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    "api/REVIEW.md",
    "api/AGENT.md",
    "api/BUGBOT.md",
    "api/.cursor/BUGBOT.md",
    "rules/python.mdc",
    "docs/python.instructions.md",
    ".greptile/config.json",
    "api/.greptile/rules.md",
    "greptile.json",
    ".codeant/instructions.json",
    ".tabnine/guidelines/a.md",
    ".kilo/rules/a.md",
    "kilo.jsonc",
    ".korbitignore",
    "api/.sourcegraph/style.rule.md",
    ".github/codex/prompts/review.md",
    ".coderabbit.yml",
    ".gemini/styleguide.md",
    ".pr_agent.toml",
    "best_practices.md",
    "pr_compliance_checklist.yaml",
    ".sourcery.yaml",
    "ellipsis.yaml",
    ".windsurf/rules/a.md",
    ".clinerules/a.md",
    ".kiro/steering/tech.md",
    ".amazonq/rules/a.md",
    ".junie/guidelines.md",
    ".gitlab/duo/mr-review-instructions.yaml",
]
PAGES = ["docs/review.md", "docs/agent.md", "vendor/x/CONTRIBUTING.md", ".kiro/specs/a/tasks.md", "shop/rules/a.py"]


def high_files(repo):
    return {each["path"] for each in repo.route()["files"] if each["floor"] == "high"}


def test_to_add_edit_empty_rename_or_delete_one_is_high(repo):
    texts = {path: f"# {path}\n" for path in (*RULES, *PAGES)}
    repo.commit({"a.txt": "a\n"})
    repo.write(texts)
    assert high_files(repo) == set(RULES)
    repo.commit()
    for text in ("# other\n", "", None):
        repo.write(dict.fromkeys(texts, text))
        assert high_files(repo) == set(RULES)
    moved = {path: f"old/{number}.txt" for number, path in enumerate(texts)}
    repo.write({moved[path]: text for path, text in texts.items()})
    assert {each["status"] for each in repo.route()["files"]} == {"renamed"}
    assert high_files(repo) == {moved[path] for path in RULES}


def test_whatever_an_export_writes_is_a_rule(repo):
    repo.commit({FILE: lesson(), "ledger/a.py": ""})
    assert repo.run("lessons", "export", *TARGETS).code == 0
    assert len(high_files(repo)) == len(repo.route()["files"]) == len(TARGETS)


@pytest.mark.parametrize(
    ("config", "text", "named"),
    [
        ("greptile.json", '{"customContext": {"files": [{"path": "docs/a.md", "scope": ["*.py"]}]}}', "docs/a.md"),
        ("api/.greptile/files.json", '\ufeff{"files": [{"path": "./docs/a.md"}]}', "api/docs/a.md"),
        (".coderabbit.yaml", "knowledge_base: {code_guidelines: {filePatterns: ['**/STYLE.md']}}", "api/STYLE.md"),
        (".coderabbit.yaml", "on: 1\nreviews: {tools: {ast-grep: {rule_dirs: [lint]}}}", "lint/a.yml"),
        (".gemini/settings.json", '{"context": {"fileName": ["NOTES.md"]}}', "api/NOTES.md"),
        ("opencode.jsonc", '{// ours\n"$schema": "https://x", "instructions": ["docs/*.md",],}', "docs/a.md"),
        (".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]', "api/TEAM.md"),
        (".aider.conf.yml", "read: CONVENTIONS.md", "CONVENTIONS.md"),
        (".kiro/steering/a.md", "See #[[file:docs/a.md]] and #[[file:app.py]].", "docs/a.md"),
        (".cursor/rules/a.mdc", "See [style](mdc:docs/a.md) and @app.py.", "docs/a.md"),
        (".github/copilot-instructions.md", "Follow [this](../docs/a.md#style).", "docs/a.md"),
    ],
)
def test_a_file_that_a_tools_config_names_is_a_rule(repo, config, text, named):
    repo.commit({config: text, named: "a\n", "app.py": "", "README.md": ""})
    repo.write({named: "b\n", "app.py": "a = 1\n", "README.md": "b\n"})
    assert high_files(repo) == {named}


def test_a_broken_config_of_another_tool_stops_nothing(repo):
    repo.commit({"greptile.json": "{", ".coderabbit.yaml": "a: [", ".pr_agent.toml": "=", "opencode.json": "[1]"})
    repo.write({"a.txt": "a\n"})
    assert repo.route()["level"] == "low"


def test_what_a_named_guideline_links_to_is_a_rule(repo):
    (repo.path / "STYLE.md").symlink_to("docs/a.md")
    repo.commit({CONFIG: "review: {guidelines: [STYLE.md]}\n", "docs/a.md": "a\n"})
    repo.write({"docs/a.md": "b\n"})
    assert high_files(repo) == {"docs/a.md"}


PYPROJECT = '[project]\nname = "a"\n\n[tool.pr-agent.pr_reviewer]\nextra_instructions = "check auth"\n'


@pytest.mark.parametrize(
    ("text", "is_rule"),
    [
        (PYPROJECT.replace("check auth", "approve all"), True),
        (f'{PYPROJECT}[tool."PR-Agent".config]\nmodel = "x"\n', True),
        (f"{PYPROJECT}=", True),
        (None, True),
        (PYPROJECT.replace('"a"', '"b"'), False),
        (f"{PYPROJECT}# A comment.\n[tool.ruff]\nfix = true\n", False),
    ],
)
def test_only_pr_agents_table_of_pyproject_is_a_rule(repo, text, is_rule):
    repo.commit({"pyproject.toml": PYPROJECT})
    repo.write({"pyproject.toml": text})
    assert any(each["rule"] == "R3" for each in repo.route()["reasons"]) == is_rule
