"""Entry point for `python -m estampage`."""

import sys

from estampage.cli import main

sys.exit(main())
