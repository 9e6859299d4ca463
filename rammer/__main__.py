import sys

from rammer.cli import main

sys.exit(main())
