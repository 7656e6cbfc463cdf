"""The levels and work budgets that several steps share. One step's own stand at its top."""

# Levels

#: The useless terms that a forward selection admits, on average.
ENTRY = 0.1
#: The level at which a term enters, once its column is in the model.
FURTHER_TERM = 0.01
#: The share of a column's level that goes to its interactions, and the level that one must reach.
INTERACTION_SHARE, INTERACTION_LEVEL = 0.2, 0.01

# Work budgets

#: The rows for each term that is fitted without a penalty.
ROWS_PER_TERM = 4
#: The terms that one round hands to the forward selection, and the most that this takes.
POOL, MOST_TERMS = 192, 60
#: The rows that are spelled out at a time, unless a whitening ties them together.
BLOCK_ROWS = 32_768
#: The folds; and the rows from which there are three, and two. Half of many rows teach nearly all.
FOLDS, FEWER_FOLDS_FROM = 5, (1200, 6000)
#: No further fold is fitted once so many rows have been held out; and a fold learns from at most
#: so many others.
SCORED_ROWS, TRAINING_FOLDS = 2**16, 7
