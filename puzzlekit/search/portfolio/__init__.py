"""Decides which methods answer a question, and runs them in turns.

`registry.py` lists the methods, `schedule.py` chooses among them, and `race.py` runs those that are chosen.
`shares.py` divides the time among them, within what `pace.py` allows.
"""
