"""A short decision list: the first rule that a row meets decides its class."""
