"""From the paths of a recursion to a program that a person can read."""
