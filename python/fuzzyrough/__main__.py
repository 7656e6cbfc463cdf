"""``python -m fuzzyrough`` runs the command line."""

import sys

from fuzzyrough._cli import main

if __name__ == "__main__":
    sys.exit(main())
