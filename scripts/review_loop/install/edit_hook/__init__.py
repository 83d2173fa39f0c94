"""Finding the lessons that bear on an agent's edit. `host_hooks.lessons` is the hook itself, and starts this.

`reply.py` answers the hook. `edit_change.py` makes a small Change of the edit, which is then treated as a route treats
one. `command_edits.py` works out what a shell command edited, and `notices.py` words the lessons.
`reach.py` tells the files that no lesson can bear on.
"""
