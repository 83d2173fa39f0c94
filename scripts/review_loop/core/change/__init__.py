"""The change under review: which files differ between two snapshots, and in which lines. Start at `change.py`.

Diffs and renames are worked out in process, and git only lists trees and hands over objects. So no diff setting or
driver has a say, and untracked files need not be stored, which a read-only sandbox would forbid.
"""
