about: Code changes in the scope of a lesson that is already stale.
