about: One line of a CI workflow is edited.
