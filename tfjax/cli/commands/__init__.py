"""One module for each command, with its help text, `define(flags)` and `main(flags, *arguments)`."""
