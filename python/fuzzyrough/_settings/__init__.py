"""Frozen values (quantifiers, relations, measures, methods), and the table of options."""
