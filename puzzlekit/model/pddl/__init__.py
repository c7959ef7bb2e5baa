"""Planning tasks in PDDL, read and run as they are written, without grounding.

`syntax.py` reads the brackets, `reader.py` makes a `Definition` of a domain and a problem, and `interpreter.py` gives
its meaning. So a plan is checked by this package alone, however large the task. The fast engines get their rules from
`frontends/pddl/`.

- An *atom* is a tuple of a predicate's name and its arguments, such as `("on", "a", "?x")`. Names are in lower case.
- A *fact* is an atom without variables. A *binding* maps variables to objects.
- A predicate is *fluent* if some action changes it, *derived* if `:derived` defines it, and otherwise *static*.
- A *state* is the frozenset of the fluent facts that hold.
- A *move* is a tuple of an action's name and its arguments, such as `("stack", "a", "b")`.
"""
