"""What every layer uses: types, checks of single values, threads, progress and clusters."""
