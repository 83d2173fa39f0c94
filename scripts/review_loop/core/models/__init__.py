"""Calling models: the back ends behind one interface, their prices, and reading a model's answer.

`catalogue.py` lists the back ends, and `backend.py` says what each must offer.
"""
