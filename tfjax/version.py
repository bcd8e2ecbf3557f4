"""The release, which the package's metadata also takes from here."""

VERSION = "0.2.0.dev0"
