"""Prediction, row selection and rules."""
