"""The player: one HTML page that works offline.

`page.py` gives the page the *film*, which a visitor watches, and the *game*, which a visitor plays. `game.py` chooses
the game's *world*: a listing of states and moves (`listing.py`), or the puzzle's rules (`applied_rules.py`). An
*option* is a legal move in one state, and a *refusal* is an illegal one with the rule that it breaks.

The page's scripts are joined in the order of `page.py`, and share one scope. Each begins by saying what it does.
"""

from puzzlekit.views.player.game import MOST_MOVES
from puzzlekit.views.player.page import page

__all__ = ["MOST_MOVES", "page"]
