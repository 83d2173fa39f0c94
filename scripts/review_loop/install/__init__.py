"""Fitting review-loop into a repository, a machine and its agents."""
