"""A person's permission to run one clone's tests with no sandbox."""

from review_loop.git.process import finish, start_git
from review_loop.git.repository import Repository
from review_loop.git.scratch import bare_environment

SETTING = "review-loop.allowUnsandboxed"


def allows_unsandboxed(repository: Repository) -> bool:
    """Only the clone's own config file counts. A change can supply a file that it includes, a folder that git takes
    for a bare repository, or variables by way of a tool such as direnv; it cannot supply `.git`.
    """
    arguments = ["--git-dir=.git", "config", "--local", "--no-includes", "--type=bool", "--get", SETTING]
    return finish(start_git(repository.root, arguments, bare_environment())).text == "true"
