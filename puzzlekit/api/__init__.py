"""The verbs, such as `solve` and `verify`. Each asks questions of `search`, and has `checks` confirm the answers."""
