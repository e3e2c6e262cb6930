"""A module for each dialect, with a function that builds each op: `mir.add(x, y)`.

A builder's name is the op's without the dialect, with `_` for each dot and after a keyword of
Python. It inserts the op at the current point. It returns the result if the op always has exactly
one and has no regions, and otherwise the op.
"""
