"""Calling models and reading their answers. `catalogue.py` lists the back ends, and `backend.py` is their interface."""
