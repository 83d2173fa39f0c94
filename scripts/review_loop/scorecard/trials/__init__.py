"""Trying the skills and the lessons on an agent, in scenarios with known answers."""
