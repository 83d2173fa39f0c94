"""Files whose text `git diff` does not show, because they are marked `-diff` or `binary`. Reviewers do not get it."""

from dataclasses import replace

from review_loop.change.model import Change, FileChange, Form, Omission
from review_loop.git.trusted_attributes import TrustedAttributes
from review_loop.policy.load import Policy


def without_undiffed_text(change: Change, policy: Policy) -> Change:
    """Route the change first, since its signals look at these files too."""
    attributes = TrustedAttributes(policy.tree.repository, policy.tree.entries)

    def shown(file: FileChange) -> FileChange:
        if file.form is not Form.TEXT or not any(map(attributes.hides_text, {file.path, file.base_path or file.path})):
            return file
        bare = replace(file, form=Form.UNREAD, old_lines=(), new_lines=(), hunks=())
        return replace(bare, unread="marked -diff or binary in git's attributes", omission=Omission.UNDIFFED)

    return replace(change, files=tuple(map(shown, change.files)))
