about: A new dashboard figure counts only full refunds.
