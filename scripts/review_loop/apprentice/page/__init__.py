"""The junior's web page. It has no state of its own: each request in `app` is one of `apprentice.steps`."""
