"""The code behind the `review-loop` command. Private: the command line and its JSON are the interface."""

__version__ = "0.6.0"
