"""Python's builtins and containers, written in the plain Python that the compiler takes. Python never runs this."""
