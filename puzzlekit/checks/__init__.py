"""The trusted core: the code that a reader must believe in order to believe an answer. Nothing here searches.

The engines only propose solutions and proofs. This package checks them, and imports no engine.

- `replay` plays a list of moves through the puzzle's own code.
- `minimum` checks a certificate about one puzzle: that its cheapest solution costs d, or that it has none.
- `families` checks a certificate of a theorem about a puzzle at every size.

docs/certificates.md gives the file format. A check raises `Refuted` if the evidence does not prove the claim, and
`Malformed` if the data is not a certificate at all. Each check takes a function `tick` and calls it often, so that the
caller can stop a check that passes a limit.
"""
