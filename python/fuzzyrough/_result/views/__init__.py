"""Results as text, as plots and as pages."""
