"""Structure that can be derived from a rule set alone: symmetries, conserved tokens, abstractions and pieces."""
