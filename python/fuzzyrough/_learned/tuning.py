"""The levels and work budgets of the regression. The relation's are in `relation/tuning.py`."""

# Levels

#: The useless terms that a forward selection admits, on average.
ENTRY = 0.1
#: The useless columns whose terms pass the test together, on average.
COLUMN_ENTRY = 0.02
#: The level at which a term enters, if its column has passed or is in the model.
FURTHER_TERM = 0.01
#: A column with a higher p-value beside the chosen terms is not tested beside all other columns.
SECOND_LOOK = 0.05
#: The share of a column's chance that goes to its interactions, and the level that one must reach.
INTERACTION_SHARE, INTERACTION_LEVEL = 0.2, 0.01
#: A column is worth its place if it removes this share of the error that is left, or adds to the
#: skill as much as so many average rows do. The second lets more rows show weaker columns.
LEAST_GAIN, LEAST_GAIN_IN_ROWS = 0.007, 15
#: Fewer groups, stretches of time or regions say too little about the variance of a sum.
FEWEST_CLUSTERS = 12

# Work budgets

FOLDS = 6
#: Learning the relation anew is dear, so from so many rows on its folds are joined in twos, and
#: threes.
FEWER_FOLDS_FROM = 1200, 6000
#: The rounds of testing all terms and selecting among the best.
ROUNDS = 4
#: The terms that one round hands to the forward selection, and the most that this takes.
POOL, MOST_TERMS = 192, 60
#: Cells of products that the scan of pairs may cost, and the products that it may nominate.
PAIR_BUDGET, MOST_PRODUCTS = 2**30, 40
MOST_SECOND_LOOKS = 150
#: A term gets the full test from the first of these classical z on. Past so many cells of such
#: terms that threshold rises, up to the second.
FULL_TEST_FROM, FULL_TEST_CELLS = (1.5, 3.0), 2**25
#: More classes are coded in this many lines, in which they are still nearly orthogonal.
MOST_GOALS = 16
#: The rows that are worked on at a time, unless a filter ties them together.
BLOCK_ROWS = 32_768
