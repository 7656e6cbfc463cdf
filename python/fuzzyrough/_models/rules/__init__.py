"""If-then rules: short ordered lists, and the cuts and certain rules of crisp rough sets."""
