"""Where a lesson is probably owed: `lessons suggest`."""
