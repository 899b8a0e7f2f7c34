import sys

from bnengine.cli import main

sys.exit(main())
