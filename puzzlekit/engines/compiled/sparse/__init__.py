"""Packed states in a hash table."""
