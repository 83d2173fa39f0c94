"""One file for each back end. Each defines `BACKEND`, and has a line in `catalogue.BACKENDS`.

An SDK takes seconds to import and is installed on first use, so a file imports it only when it connects.
"""
