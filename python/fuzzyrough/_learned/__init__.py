"""The method `learned`: a width for each column, found by gradient. `docs/learned.md` explains it.

Columns are numbered among those of the `Problem` here, and a weight is one over a width.
"""
