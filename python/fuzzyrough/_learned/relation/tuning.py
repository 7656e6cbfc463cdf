"""The relation's levels and work budgets. None of them enters a p-value."""

#: It is learned on so many rows, and on the columns that tested best: so many, or cells.
MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 8192, 1024, 2**21
#: From so many rows on, the fit's cost hardly counts, and it gets so many times the steps.
LONG_TABLE, LONG_EFFORT = 16_000, 4
#: The chance that one scan nominates any useless column.
NOMINATION = 0.02
#: Scans beside the fitted columns, and the columns that may enter at a time.
ROUNDS, MOST_ENTERING = 2, 32
#: In the joint scan every column weighs this over the root of their number: enough for three
#: columns to show a parity, while a row still has more than a few neighbours.
JOINT_WEIGHT = 2.2
#: On useless binary columns with a rare value, the derivative varied up to 1 + this times as much
#: as its terms suggest.
TIE_CAUTION = 3
#: The rows that others are predicted from: in a scan or a step of the fit, and elsewhere.
SCAN_REFERENCES, REFERENCES = 512, 1024
#: The rows on which two relations are compared.
COMPARED_ROWS = 512
#: The pairs of rows in a scan. If no term was selected, the joint scan may instead cost so many
#: pairs times columns.
SCANNED_PAIRS, THOROUGH_BUDGET = 2**21, 2**31

# The fit. Twice the steps or the references chose no better columns.

START_WEIGHT, STEP_SIZE, BATCH = 0.2, 0.2, 64
FIRST_STEPS, LATER_STEPS = 24, 16
#: A unit of weight costs this, over the number of units plus these, which spare a tiny table.
PENALTY, PENALTY_ROWS = 7.0, 300
#: A width of 20 deviations tells hardly any rows apart.
LEAST_WEIGHT = 0.05

# Pruning

#: Columns whose distances correlate above this can stand in for each other. All such exchanges
#: together may raise the loss by this share.
PARTNER_CORRELATION, PRUNE_ALLOWANCE = 0.4, 0.001
#: Above this they are near-copies, and each exchange may cost this share.
COPY_CORRELATION, COPY_COST = 0.98, 0.05
