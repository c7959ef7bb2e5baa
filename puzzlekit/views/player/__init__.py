"""The player: one HTML page that works offline.

The page knows no puzzle's rules. `page.py` gives it the film, and `game.py` a table of all states and moves. Its
scripts are joined in this order, and share one scope: `sprites.js` has the data, `stage.js` paints, `player.js` plays
the film, `game.js` lets the visitor move, and `touch.js` interprets touches and drags.
"""

from puzzlekit.views.player.page import MOST_MOVES, page

__all__ = ["MOST_MOVES", "page"]
