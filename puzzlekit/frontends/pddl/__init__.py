"""Makes the rules of a planning task, with no tracing.

Fast Downward's translator grounds the actions, and finds groups of facts of which at most one holds. Each group becomes
a variable. The rules are exact on the states that the start can reach.

1. `writer.py` writes the task as plain PDDL, without its goal and its costs.
2. `translator.py` runs the translator on that, and `sas.py` reads the variables and *operators* that it gives.
3. `operators.py` turns the operators into rules, and `formulas.py` the goal into guards. Both use `conditions.py`.
4. `audit.py` checks the groups. If one is wrong, `grounding.py` starts again with a variable for each fact.
"""
