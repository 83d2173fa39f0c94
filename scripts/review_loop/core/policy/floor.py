"""The least review that a path gets, whatever the change to it (R2 and R3)."""

from collections.abc import Iterator
from typing import NamedTuple

from review_loop.core.git.state import STATE_FOLDER
from review_loop.core.globs import Patterns
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.levels import Level
from review_loop.core.policy.rule_files import IN_ANY_CASE, IN_CAPITALS

CONFIG_FILE = ".review-loop.yml"
CODEOWNERS_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")


class FloorRule(NamedTuple):
    paths: Patterns
    level: Level
    why: str
    ignores_case: bool = False
    guards_rules: bool = False  # It covers the files that set the rules of review, so no config removes it (R3).

    def covers(self, path: str) -> bool:
        return self.paths.matches(path.lower() if self.ignores_case else path)


class Floor(NamedTuple):
    rules: tuple[FloorRule, ...]

    def rules_for(self, path: str) -> Iterator[FloorRule]:
        return (rule for rule in (*RULE_FILES, *self.rules) if rule.covers(path))


def _built_in(level: Level, why: str, patterns: str, *, only_code: bool = True) -> FloorRule:
    paths = f"{patterns} {_NOT_CODE}" if only_code else patterns
    return FloorRule(Patterns(paths.split()), level, why, ignores_case=True)


def _rule_file(level: Level, why: str, patterns: str) -> FloorRule:
    return FloorRule(Patterns(patterns.lower().split()), level, why, ignores_case=True, guards_rules=True)


# This names fewer tests than `roles.is_test_file` does, on purpose: each pattern here lowers review.
_NOT_CODE = (
    "!*.md !*.rst !*.adoc !*.png !*.jpg !*.gif !*.svg !*.css !/docs/ !/doc/ !/examples/ "
    "!test/ !tests/ !__tests__/ !testdata/ !test_*.py !*_test.* !*.test.* !*.spec.*"
)

BUILT_IN_FLOOR = Floor(
    (
        _built_in(
            Level.HIGH,
            "authentication",
            "auth/ auth.* auth[-_]* *[-_]auth.* auth{controller,service,middleware,guard,handler,provider,filter}* "
            "authn/ authz/ authenticat* authori[sz]ation* oauth* sso/ saml/ login/ login.* jwt.* "
            "passwords.* password.*",
        ),
        _built_in(Level.MEDIUM, "access control", "permission* rbac* acl/ acl.* security/ security.* crypto/ crypto.*"),
        _built_in(Level.HIGH, "payments", "payment* billing* payout* invoicing/ stripe*"),
        _built_in(Level.HIGH, "database migrations", "migrations/ migration/ **/db/migrate/ **/alembic/versions/"),
        _built_in(
            Level.HIGH,
            "secrets",
            ".env .env.* secrets/ secrets.* credentials.* *.pem *.key *.p12 *.pfx *.jks id_rsa id_ed25519 "
            "!*.example !*.sample !*.template !*.md !*.rst",
            only_code=False,
        ),
        _built_in(
            Level.HIGH,
            "deployment",
            "deploy/ deploy.* deployment/ deployments/ infra/ terraform/ *.tf *.tfvars k8s/ kubernetes/ helm/ ansible/ "
            "dockerfile dockerfile.* *.dockerfile docker-compose*.y*ml procfile fly.toml serverless.y*ml",
        ),
    )
)

_INSTRUCTIONS = "instructions that agents follow"
# Below the top the name counts only as it is spelt, since docs/review-lessons.md may be an ordinary page.
_LESSONS_FILES = (LESSONS_FILE, "/" + "".join(f"[{x.upper()}{x.lower()}]" if x.isalpha() else x for x in LESSONS_FILE))
LESSONS_RULE = FloorRule(Patterns(_LESSONS_FILES), Level.MEDIUM, "the team's lessons", guards_rules=True)  # Or high.
RULE_FILES = (
    LESSONS_RULE,
    _rule_file(Level.HIGH, "the review config", f"/{CONFIG_FILE}"),
    # Tracked state is refused, so committing a file there would switch off the score from history.
    _rule_file(Level.HIGH, "review-loop's own state", f"/{STATE_FOLDER}"),
    _rule_file(Level.HIGH, "who owns the code", " ".join(f"/{name}" for name in CODEOWNERS_FILES)),
    _rule_file(Level.HIGH, _INSTRUCTIONS, " ".join(IN_ANY_CASE)),
    FloorRule(Patterns(IN_CAPITALS), Level.HIGH, _INSTRUCTIONS, guards_rules=True),
    _rule_file(
        Level.HIGH,
        "what CI runs",
        "/.github/workflows /.github/actions /.gitea/workflows /.forgejo/workflows *.gitlab-ci.yml /.gitlab/ci "
        "/.circleci /.buildkite /.ci /.travis.yml /.drone.yml /.woodpecker* Jenkinsfile azure-pipelines*.yml "
        "/bitbucket-pipelines.yml /appveyor.yml /.appveyor.yml",
    ),
    _rule_file(Level.MEDIUM, "which files count as generated", ".gitattributes"),
)
