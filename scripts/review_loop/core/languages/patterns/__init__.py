"""Code patterns in ast-grep's notation, such as `$X.save($$$)`, matched against ast-grep's syntax trees.

ast-grep's own matcher is not used, since layout must not matter to a trigger, and no check after a match can bring back
one that it missed. At every strictness it misses `f("a")` for `f('a')` in Python, `a.save 1` for `$X.save($$$)` in
Ruby, `f(1, 1, 2)` for `f($$$, 1, 2)`, and code that has a type annotation or type arguments. `smart` also misses
`f(a, b=1)` for `f($$$, b=1, $$$)`, and `relaxed` takes `!=` for `==`. A test checks that what it finds is found here.

`grammars.py` has what differs between languages, `pieces.py` drops a tree's layout, `pattern.py` parses a pattern,
`rows.py` flattens it, and `matching.py` finds it.
"""
