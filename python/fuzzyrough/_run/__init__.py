"""One selection, from the table to the result."""
