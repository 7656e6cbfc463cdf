"""The search of the method `loo`."""
