"""Cuts and if-then rules, by crisp rough sets."""
