"""Which branch is the protected one. Only the caller and their git config have a say, never a file in the change."""

from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.refs import NamedCommit, Refs

POLICY_REF_SETTING = "review-loop.policyRef"
REMOTES = ("upstream", "origin")
_USUAL_NAMES = ("main", "master")


class ProtectedBranch(NamedTuple):
    ref: NamedCommit
    warnings: tuple[str, ...] = ()


def chosen_branch(refs: Refs, given: str | None) -> tuple[str, str] | None:
    """Return the name that the caller chose, and the option or setting that holds it."""
    if given is not None:
        return given, "--policy-ref"
    setting = refs.repository.config.get(POLICY_REF_SETTING.lower())
    return (setting, f"git config {POLICY_REF_SETTING}") if setting else None


def find_protected(refs: Refs, given: str | None) -> ProtectedBranch:
    if chosen := chosen_branch(refs, given):
        return ProtectedBranch(refs.resolve(*chosen))
    warnings = []
    for remote in REMOTES:
        prefix = f"refs/remotes/{remote}/"
        usual = next((prefix + name for name in _USUAL_NAMES if prefix + name in refs.branches), None)
        recorded = refs.symbolic.get(f"{prefix}HEAD")
        as_origin = refs.symbolic.get("refs/remotes/origin/HEAD", "").replace("refs/remotes/origin/", prefix)
        default = recorded or usual or (as_origin if as_origin in refs.branches else None)
        if recorded and usual and recorded != usual:
            first, second = _short_name(recorded), _short_name(usual)
            warnings.append(
                f"{remote}'s recorded default is {first}, but it also has {second}. If that is the "
                f"protected branch, run `git config {POLICY_REF_SETTING} {second}`; if not, set it to {first}."
            )
        if default:
            return ProtectedBranch(NamedCommit(_short_name(default), refs.branches[default]), tuple(warnings))
        if remote in refs.remotes and any(name.startswith("refs/remotes/") for name in refs.branches):
            warnings.append(
                f"the default branch of {remote} is not known here, so it sets no rules. "
                f"To use it, run `git fetch {remote} && git remote set-head {remote} --auto`."
            )
    for name in _USUAL_NAMES:
        if commit := refs.branches.get(f"refs/heads/{name}"):
            warnings += [
                f"the local {name} sets the rules, and {remote}/{name} differs from it. "
                f"If that is the protected branch, run `git config {POLICY_REF_SETTING} {remote}/{name}`."
                for remote in refs.remotes
                if refs.branches.get(f"refs/remotes/{remote}/{name}", commit) != commit
            ]
            return ProtectedBranch(NamedCommit(name, commit), tuple(warnings))
    refs.require_commits()
    fault = "cannot tell which branch is protected: there is no remote default branch, and no main or master."
    source = main_remote(refs)
    if source is None:
        raise Failure(fault, f"pass --policy-ref BRANCH, or run once: git config {POLICY_REF_SETTING} BRANCH")
    fetch = f"git fetch {source} +main:refs/remotes/{source}/main"
    raise Failure(fault, f"fetch it, as in `{fetch}`; if it has another name, also pass --policy-ref {source}/NAME")


def protected_if_any(refs: Refs, given: str | None) -> ProtectedBranch | None:
    """Return None if no protected branch is found. A name that the caller chose must still exist."""
    try:
        return find_protected(refs, given)
    except Failure:
        if chosen_branch(refs, given):
            raise
        return None


def _short_name(ref: str) -> str:
    return ref.split("/", 2)[2]


def main_remote(refs: Refs) -> str | None:
    return next((name for name in (*REMOTES, *refs.remotes) if name in refs.remotes), None)
