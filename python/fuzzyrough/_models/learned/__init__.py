"""Prediction by the learned model: terms, a ridge term and the relation, stacked out of fold."""
