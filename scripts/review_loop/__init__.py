"""The code behind the `review-loop` command. It is private: the command line and its JSON are the interface.

ARCHITECTURE.md has a map of this package, and the rules that comments cite as R1 to R14.
"""

__version__ = "0.7.0"
