"""What the installed command and the experiments share, and the command itself."""
