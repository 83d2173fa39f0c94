"""What a source file binds to each name, and what must hold for each line to run. Start at `structure.py`.

`from_tree.py` reads that from a syntax tree. `from_lines.py` reads it from indentation, where there is no tree.
"""
