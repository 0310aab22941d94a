import sys

from margay.cli import main

sys.exit(main())
