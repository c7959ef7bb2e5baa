"""What a puzzle is: the classes that users derive from, and the tasks through which the rest of the package calls them.

At import time, this package needs only the standard library and attrs.
"""
