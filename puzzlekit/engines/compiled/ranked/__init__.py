"""Arrangements of tokens by their rank, in two bits each."""
