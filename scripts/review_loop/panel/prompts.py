"""The prompts: one file for each role in `agents/`, between the parts that the roles share."""

import hashlib
import re
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.core.text import decode_prose, list_first
from review_loop.panel.review import TRIAGE, VALIDATOR, Prompt

ROLES = ("correctness", "general", "security", "performance", "tests", "guidelines", "style")
_SHARED_PARTS = Path(__file__).with_name("prompts")
_MAX_BYTES = 50_000
_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n.*?\n---[ \t]*(?:\n|\Z)")


def prompt_for(role: str, overrides: Path | None) -> Prompt:
    """A file in the `overrides` folder replaces ours of the same name."""
    if role == TRIAGE:
        return Prompt(_read_part("triage", overrides), _read_part("triage-answer", overrides))
    kind = "validator" if role == VALIDATOR else "reviewer"
    method, duty, answer = (_read_part(name, overrides) for name in (f"{kind}-method", role, f"{kind}-answer"))
    return Prompt(system=method, closing=f"{duty}\n\n{answer}")


def prompt_version(prompt: Prompt) -> str:
    return hashlib.sha256(f"{prompt.system}\0{prompt.closing}".encode()).hexdigest()[:12]


def check_prompts_folder(folder: Path) -> list[str]:
    """Return warnings about files that will not be used, or raise if none will be."""
    known = [f"{name}.md" for name in (*ROLES, VALIDATOR)] + sorted(file.name for file in _SHARED_PARTS.glob("*.md"))
    found = sorted(file.name for file in folder.glob("*.md"))
    if not set(found) & set(known):
        raise Failure(f"{folder} holds no prompt.", f"name each file as one of: {', '.join(known)}")
    unused = [name for name in found if name not in known]
    return [f"no prompt goes by the name {list_first(unused)}, so it is not used."] if unused else []


def _read_part(name: str, overrides: Path | None) -> str:
    folders = filter(None, [overrides, _SHARED_PARTS, pack_folder("agents")])
    file = next(folder / f"{name}.md" for folder in folders if (folder / f"{name}.md").exists())
    if file.stat().st_size > _MAX_BYTES:
        raise Failure(f"{file} is over the limit of {_MAX_BYTES:,} bytes.", "shorten it")
    lines = decode_prose(file.read_bytes(), str(file)).splitlines()
    if text := _FRONT_MATTER.sub("", "\n".join(map(str.rstrip, lines)).strip()).strip():
        return text
    raise Failure(f"{file} is empty.", "write the prompt in it, or remove it")
