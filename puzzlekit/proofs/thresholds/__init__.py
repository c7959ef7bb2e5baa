"""Finds the sizes at which a family's rules may change, by watching its code compare numbers.

A rule pattern is learned from small sizes, so it would miss a rule such as `disk < 70 or ...`. A *threshold* is a size
at which the puzzle's code first behaves in a new way. The pattern is compared with the rules at each threshold.

`rewriting` instruments the user's source files, and `watching` swaps the instrumented code in and out. `probes` calls
the puzzle's hooks at one size. Each instrumented operation is a *site*, which writes its *gaps* to that size's log:
see `sites` and `gaps`. `finding` compares the logs of many sizes.
"""
