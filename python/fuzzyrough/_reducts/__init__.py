"""The methods that score subsets of columns: their evaluators and their searches."""
