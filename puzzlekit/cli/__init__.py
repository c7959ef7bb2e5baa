"""The command line. It parses the arguments, calls a function of `puzzlekit`, and prints the result."""

from puzzlekit.cli.main import main

__all__ = ["main"]
