"""Results and their stored form: data only."""
