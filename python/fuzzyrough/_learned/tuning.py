"""Every number that was set by trial, on the tables and cases of `benches/learned.py`."""

# Evidence

#: The chance that any useless column enters in one round is about this, at most.
ENTRY_LEVEL = 0.05
#: How that chance is shared among the tests. Most real signal is a trend.
TEST_SHARES = {"trend": 0.55, "gradient": 0.15, "joint": 0.1, "pair": 0.2}
#: A p-value gives this share to the tests beside the chosen columns, which face less noise.
BESIDE_SHARE = 0.65
#: In the joint test every column weighs this over the root of their number: enough for three
#: columns to show a parity, while a row still has more than a few neighbours.
JOINT_WEIGHT = 2.2

# Rounds

ROUNDS = 4
#: More columns at once slow the fit, and are mostly copies of each other.
MOST_ENTERING = 24
#: The rows that a round's tests read. The last test, of trends, reads them all.
TESTED_ROWS = 8192
TEST_REFERENCES = 1024
#: While nothing is found, a test may cost this many pairs of rows times columns.
THOROUGH_BUDGET = 4 * 10**9
#: Rows times contrasts squared that the scan of pairs may cost.
PAIR_BUDGET = 4 * 10**9

# The fit

START_WEIGHT = 0.2
FIRST_STEPS, LATER_STEPS = 32, 24
BATCH, FIT_REFERENCES = 64, 2048
STEP_SIZE = 0.2
#: The price of a unit of weight, over the number of rows.
PENALTY = 2.0
#: A width of 50 deviations tells no rows apart.
LEAST_WEIGHT = 0.02

# Pruning

PRUNE_QUERIES, PRUNE_REFERENCES = 1024, 1024
#: Columns whose distances correlate above this can stand in for each other.
PARTNER_CORRELATION = 0.7
COPY_CORRELATION = 0.98
PRUNE_ALLOWANCE = 0.003
PRICE_OF_ERROR, PRICE_IN_ROWS = 0.015, 16
NARROW_MARGIN, EASING, MOST_EASING = 10, 3, 15
COPY_COST = 0.05
FEWEST_TIES, TIE_CAUTION = 0.03, 3
