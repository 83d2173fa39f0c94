"""Setting review-loop up in a repository, and checking that it works there.

`init.py` and `doctor.py` each hold one command. `workflows.py` fills in the GitHub workflows that `init` writes,
`edit_hook/` finds the lessons that bear on an agent's edit, and `demo/` builds and shows the test repos.
"""
