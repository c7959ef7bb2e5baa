"""The limits on a call's time and memory, and the taking of turns.

A search stops itself by calling `Budget.tick`, which also pauses it when its turn is over. A watchdog interrupts work
that passes a limit without ticking.
"""
