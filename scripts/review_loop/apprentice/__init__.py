"""Apprentice mode: the junior reviews first, and only then meets the agent's findings (R11).

`steps` is the state machine. The terminal, the skill and the page all go through it.
"""
