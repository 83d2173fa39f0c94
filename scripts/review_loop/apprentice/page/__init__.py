"""The junior's page. It holds no state of its own: every request is a step of `apprentice.steps`."""
