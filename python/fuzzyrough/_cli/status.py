"""Exit statuses."""

SUCCESS = 0
FAILURE = 1
BAD_USAGE = 2
#: What a shell reports for a program that Ctrl-C ended.
INTERRUPTED = 130
