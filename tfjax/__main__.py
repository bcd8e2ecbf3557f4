import sys

from tfjax.cli.main import main

sys.exit(main())
