import sys

from shiftwright.cli import main

sys.exit(main())
