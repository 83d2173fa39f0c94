about: The report switches to half-up rounding, and its test is edited to match.
