"""Every number in the rules of `loo`, with its reason. The released results depend on them all.

Budgets count pairs of rows, of which one core goes through a few billion a second. The other
numbers were set by trial on the tables of `tests/search/test_loo.py`, and follow from no theory.
"""


# Shuffled copies

#: Beating every copy in five shuffles of all candidates leaves a useless step one chance in six.
MOST_SHUFFLES = 5
#: Past this many copies, more shuffles hardly raise the best copy, and only cost time.
ENOUGH_COPIES = 8_000
#: Three times the usual `min_gain`. Little is lost by refusing less, so it faces more shuffles.
TINY_GAIN = 0.006
#: One chance in twenty.
STRICT_SHUFFLES = 19
#: Copies times rows squared that those further shuffles may cost.
STRICT_BUDGET = 2 * 10**9

# Luck: ln(2 × tries) / rows, about what the best of so many useless columns gains at first

#: No shuffle is needed for a gain above so many times the luck, plus so many times its root,
#: which is how luck grows beside other columns. Both err on the side of shuffling.
SURE_TIMES_LUCK, SURE_TIMES_ROOT = 4, 0.3
#: A pair has two columns to be lucky with.
PAIR_TIMES_LUCK = 2

# More columns than rows

#: Such a table is judged by its best columns together: this share of them.
TOP_SHARE = 0.02
#: Their mean gain may fall this far short of the shuffled copies', which vary from draw to draw.
LENIENCE = 0.9

# The look-ahead for pairs

#: By default a scan is complete while pairs times rows squared stay below this: a second or two.
SCAN_BUDGET = 10**10
#: With few rows, the calls cost more than the pairs of rows do.
MOST_SCANNED = 200_000
#: A nominated pair is scored alone, at about the cost of this many in a complete scan.
NOMINEE_COST = 10
#: A true pair is nearly always among the first few nominees, and more than this add nothing.
FEWEST_NOMINEES, MOST_NOMINEES = 8, 100
#: The rows' changes in loss must average so many standard errors, so that no few rows carry a pair.
STANDARD_ERRORS = 3

# Nominating pairs

#: Rows times columns squared; it keeps the matrix products to a few seconds.
NOMINATION_BUDGET = 3 * 10**10
#: Enough to show a correlation of 0.03, and no more than `loo` samples by default.
NOMINATION_ROWS = 10_000
#: Each class costs a matrix product, and the largest classes hold most of the evidence.
NOMINATION_CLASSES = 3
