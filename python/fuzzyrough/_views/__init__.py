"""A selection as text, as a plot and as a page."""
