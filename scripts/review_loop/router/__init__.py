"""Deciding how much review a change needs."""
