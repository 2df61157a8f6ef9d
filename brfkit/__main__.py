import sys

from brfkit.cli import main

sys.exit(main())
