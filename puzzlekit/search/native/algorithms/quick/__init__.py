"""Searches on rules that find some solution soon, and make it shorter. None of them builds a pattern database.

A *fact* is a variable with one of its values. Facts are numbered variable by variable.
"""
