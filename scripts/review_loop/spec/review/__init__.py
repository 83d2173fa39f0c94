"""The spec-first review: checks written from the spec before the code is seen."""
