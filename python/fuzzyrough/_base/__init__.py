"""What every layer uses: type aliases, checks of single values, optional dependencies."""
