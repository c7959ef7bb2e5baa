// The reader for a board of text. Its letters change where they stand, so a move is known by the cells that it changes.
// A cell is given by a sprite in it, which may be the one before the move or the one after.
const cellsOf = option => option.changes.map(([old, next]) => old ?? next);
const isSameCell = (a, b) => apart(sprites[a], sprites[b]) === 0;
const includesCell = (cells, cell) => cells.some(other => isSameCell(other, cell));
const changingCell = cell => game.options.filter(option => includesCell(cellsOf(option), cell));

// The two cells of a move that lie farthest apart, such as where a peg jumps from and to.
function endsOf(option) {
  const cells = cellsOf(option);
  const spans = cells.flatMap(a => cells.map(b => [a, b]));
  return nearest(spans, ([a, b]) => -apart(sprites[a], sprites[b])) ?? [];
}

// Letters that stand for an empty cell, the emptiest first. Any other letter is fuller than these.
const EMPTY_LETTERS = ["", ".", "\u00b7", "_", "-", "\u2b1c", "\u25cb", "0", "o", "O"];
const fullness = number => EMPTY_LETTERS.indexOf(sprites[number]?.label ?? "") + 1 || Infinity;

// Whether a move takes something from the first cell to the second, or only swaps what is in them.
function goesFrom(option, first, second) {
  const [[left, behind], [covered, arrived]] = [first, second].map(cell =>
    option.changes.find(([old, next]) => isSameCell(old ?? next, cell)));
  const isSwap = option.changes.length === 2 && [left, behind, covered, arrived].every(number => fullness(number) === Infinity)
    && sprites[left].label === sprites[arrived].label && sprites[covered].label === sprites[behind].label;
  return isSwap || (fullness(behind) < fullness(left) && fullness(covered) < fullness(arrived));
}

const cellReader = {
  get instructions() {
    if (game.table.gestures.hasPivot || switches()) return "Touch a cell, or choose a move.";
    return "Touch the cell where a move begins and then the one where it ends, or choose a move.";
  },

  // The cell at a point: one that a move changes, or else a letter. Undefined on a blank that no move fills.
  cellAt(point) {
    return [...game.options.flatMap(cellsOf), ...stage.scene].find(number => gap(sprites[number], point) === 0);
  },

  // Where all moves change one cell, such as that of the man in Sokoban, a touch on any other can stand for a move.
  isPivot(cell) {
    if (!game.table.gestures.hasPivot) return false;
    const { pivotLetters } = game.table.gestures;
    const letter = sprites[[...stage.scene].find(number => isSameCell(number, cell))]?.label ?? "";
    return game.options.length > 1 ? changingCell(cell).length === game.options.length : pivotLetters.includes(letter);
  },

  tap(point, event) {
    const cell = this.cellAt(point);
    if (hand.held.length) return this.join(hand.held[0], cell, event);
    const wasAsking = !byId("choices").hidden;
    const options = cell === undefined ? [] : changingCell(cell);
    hand.release();
    if (!options.length) return this.refuse(cell === undefined ? [] : [cell], "no legal move changes that cell");
    const switchIndex = switches()?.findIndex(number => isSameCell(number, cell)) ?? -1;
    if (switchIndex >= 0) return game.take(game.options[switchIndex]);
    const isEnough = cellsOf(options[0]).length === 1 || (game.table.gestures.hasPivot && !this.isPivot(cell));
    if (isEnough && options.length === 1 && !wasAsking) return game.take(options[0]);
    if (isEnough) return hand.ask(options, [cell], event);
    return hand.hold([cell], this.placesFrom(cell), "Now touch where the move ends, or touch this cell again to let go.");
  },

  placesFrom(cell) {
    const ends = changingCell(cell).map(endsOf).filter(pair => includesCell(pair, cell));
    return ends.flat().filter(end => !isSameCell(end, cell));
  },

  // Plays the move from one cell to another. A move that goes the other way, or between other cells, is only offered.
  join(first, second, event) {
    if (second !== undefined && isSameCell(first, second)) return hand.release();
    const options = second === undefined ? [] : changingCell(first).filter(option => includesCell(cellsOf(option), second));
    if (!options.length) return this.refuse(second === undefined ? [] : [first, second], "no legal move goes between those cells");
    const exact = options.filter(option => includesCell(endsOf(option), first) && includesCell(endsOf(option), second));
    let meant = exact.filter(option => goesFrom(option, first, second));
    if (this.isPivot(first)) meant = exact.length ? exact : options;
    return meant.length === 1 ? game.take(meant[0]) : hand.ask(options, [first, second], event);
  },

  // An attempt that has been seen to change many more cells, as a direction has, tells nothing about these.
  refuse(cells, fallback) {
    const isAbout = ({ changes }) => {
      const seen = changes.flat();
      const places = unique(seen.map(number => `${sprites[number].x} ${sprites[number].y}`));
      return cells.length > 0 && places.length <= cells.length + 2 && cells.every(cell => includesCell(seen, cell));
    };
    hand.refuseUnmatched(refusals.explain(refusals.here().filter(isAbout), fallback));
  },

  grab(point) {
    const cell = this.cellAt(point);
    return cell !== undefined && changingCell(cell).length ? { cell, places: this.placesFrom(cell) } : null;
  },

  drop({ cell }, point, event) {
    this.join(cell, this.cellAt(point), event);
  },

  marks(option) {
    const pressed = switches()?.[game.options.indexOf(option)];
    if (pressed !== undefined) return { pieces: [pressed], places: [] };
    const pivots = cellsOf(option).filter(cell => this.isPivot(cell));
    if (pivots.length !== 1) return { pieces: cellsOf(option), places: [] };
    return { pieces: pivots, places: cellsOf(option).filter(cell => cell !== pivots[0]) };
  },
};
