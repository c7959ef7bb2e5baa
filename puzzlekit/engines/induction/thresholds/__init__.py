"""Finds the sizes at which a family's rules may change, by watching its code compare numbers."""
