"""Apprentice mode: a junior reviews a change first, and only then judges what an agent found (R11).

Start at `steps`, the state machine that the terminal, the skill and the `page` all go through. `start` opens a session
on a real change, and `drills` makes an exercise from the repository's history.
"""
