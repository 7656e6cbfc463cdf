"""Prediction and row selection from the distances between rows."""
