about: A typo in the README is corrected.
