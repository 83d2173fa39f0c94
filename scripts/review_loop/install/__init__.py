"""Setting review-loop up in a repository, and checking that it works there.

`init.py` and `doctor.py` each hold one command. `workflows.py` fills in the GitHub workflows that `init` writes,
`edit_hook.py` answers the hook that runs before an agent edits a file, and `demo/` builds and shows the test repos.
"""
