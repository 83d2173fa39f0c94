"""Collecting golden sets from what a team already has."""
