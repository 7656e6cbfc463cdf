"""Every number that was set by trial, on `TABLES` and `CASES` in `benches/`."""

# Evidence

#: The chance that any useless column enters in one round is about this, at most.
ENTRY_LEVEL = 0.025
#: The false discovery rate at which the search takes a column for relevant.
DISCOVERY_RATE = 0.05
#: A column passes narrowly if its surprise is within this of the bar. Each one after the first
#: adds so many times the level, up to this many times in all.
NARROW_MARGIN, EASING, MOST_EASING = 10, 4, 20
#: How a column's chance is shared among the tests. Most real signal is a trend.
TEST_SHARES = {"trend": 0.55, "gradient": 0.15, "joint": 0.1, "pair": 0.2}
#: A p-value gives this share to the tests beside the chosen columns, which face less noise.
BESIDE_SHARE = 0.65
#: In the joint test every column weighs this over the root of their number: enough for three
#: columns to show a parity, while a row still has more than a few neighbours.
JOINT_WEIGHT = 2.2
#: A nominal column has too many categories for contrasts if fewer pairs of rows than this tie.
FEWEST_TIES = 0.03
#: On useless binary columns with a rare value, the derivative varied up to 1 + this times as much
#: as its terms suggest.
TIE_CAUTION = 3

# Rounds

#: A fourth round found nothing that helped.
ROUNDS = 3
#: More columns at once slow the fit, and are mostly copies of each other.
MOST_ENTERING = 32
#: The rows that a round's tests read. The first and the last test of trends read them all.
TESTED_ROWS = 8192
#: Reference rows. A round's gradient only has to find what the trends miss; the joint test needs
#: near neighbours in many dimensions; a p-value is computed once.
TEST_REFERENCES, JOINT_REFERENCES, P_VALUE_REFERENCES = 384, 1024, 4096
#: If nothing is found, the tests are repeated at a cost of so many pairs of rows times columns.
THOROUGH_BUDGET = 4 * 10**9
#: Rows times contrasts squared that the scan of pairs may cost.
PAIR_BUDGET = 4 * 10**9

# The fit. Twice the steps or the references chose no better columns.

START_WEIGHT, STEP_SIZE = 0.2, 0.2
FIRST_STEPS, LATER_STEPS = 24, 16
BATCH, FIT_REFERENCES = 64, 1024
#: A unit of weight costs this, over the number of units plus these, which spare a tiny table.
PENALTY, PENALTY_ROWS = 7.0, 300
#: A width of 20 deviations tells hardly any rows apart.
LEAST_WEIGHT = 0.05

# Pruning

PRUNE_QUERIES, PRUNE_REFERENCES = 1024, 1024
#: Columns whose distances correlate above this can stand in for each other. All such exchanges
#: together may raise the loss by this share.
PARTNER_CORRELATION, PRUNE_ALLOWANCE = 0.4, 0.001
#: Above this they are near-copies, and each exchange may cost this share.
COPY_CORRELATION, COPY_COST = 0.98, 0.05
#: A column is worth its place if it removes this share of the error that is left, or adds to the
#: skill as much as so many average rows do. The second lets more rows show weaker columns.
PRICE_OF_ERROR, PRICE_IN_ROWS = 0.013, 18

# Prediction

#: Steps, queries, references and penalty of the last fit, of at most so many further columns.
POLISH, MOST_POLISHED = (80, 128, 4096, 4.0), 48
LEAST_POLISHED = 0.01
#: With fewer rows no test can pass, so a predictor tries every column.
FEWEST_TESTABLE = 40
