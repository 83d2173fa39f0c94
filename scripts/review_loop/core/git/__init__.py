"""All use of git. Start at `repository.py`, which runs it, and `snapshot.py`, which gives the files at one moment.

Git is called directly: GitPython would add a third to a route's time, and cannot read SHA-256 repositories. The hooks
import the modules for state, so those, and all that they import, use only the standard library.
"""
