import sys

from tfjax.cli.process import run

sys.exit(run())
