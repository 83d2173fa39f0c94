"""Lending a scratch copy the programs and dependencies that are installed for the checkout. Nothing is downloaded."""
