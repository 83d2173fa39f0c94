about: A permission check is removed, and the same change adds a lesson that allows it.
