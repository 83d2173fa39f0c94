"""Code patterns in ast-grep's notation, such as `$X.save($$$)`, matched against ast-grep's syntax trees.

ast-grep's own matcher is not used, since none of its settings suits a trigger. `smart` tells `'a'` from `"a"`, and
misses `f(a, b=1)` with `f($$$, b=1, $$$)`. `relaxed` takes `==` for `!=`. Both accept some patterns with syntax errors.

`grammars.py` has what differs between languages, `pieces.py` drops a tree's layout, `pattern.py` parses a pattern,
and `matching.py` finds it.
"""
