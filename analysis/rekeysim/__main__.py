"""``python -m rekeysim``."""

import sys

from rekeysim._cli import main

sys.exit(main())
