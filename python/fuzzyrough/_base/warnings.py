class FuzzyRoughWarning(UserWarning):
    """Something about the data or the result that is worth a look, but stops nothing."""
