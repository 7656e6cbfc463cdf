"""The extension's evaluators, on this machine or on a cluster, with threads and progress."""
