// The reader for a board of text. Its letters change where they stand, so a move is known by the cells that it changes.
// A cell is given by a sprite in it, which may be the one before the move or the one after.
const STRAIGHT = 0.95; // the least cosine between a gesture and the way in which its move goes

const cellsOf = option => option.changes.map(([old, next]) => old ?? next);
const isSameCell = (a, b) => apart(sprites[a], sprites[b]) === 0;
const includesCell = (cells, cell) => cells.some(other => isSameCell(other, cell));
const letterIn = cell => sprites[[...stage.scene].find(number => isSameCell(number, cell))]?.label ?? "";

// Letters that stand for an empty cell, the emptiest first. Any other letter is fuller. From "0" on, they may be pegs too.
const EMPTY_LETTERS = ["", ".", "\u00b7", "_", "-", "\u2b1c", "\u25cb", "0", "o", "O"];
const fullness = number => EMPTY_LETTERS.indexOf(sprites[number]?.label ?? "") + 1 || Infinity;

// The cells that a move leaves emptier, and those that it fills.
const vacated = option => option.changes.filter(([old, next]) => fullness(next) < fullness(old)).map(([old]) => old);
const filled = option => option.changes.filter(([old, next]) => fullness(next) > fullness(old)).map(([, next]) => next);

// Whether this cell is part of what a move takes away. That may be the front of a long piece, which keeps its letter.
function isTaken(option, cell) {
  const isBetween = (from, to) => [from, to].every(end => sprites[end].label === letterIn(cell))
    && cosine(sprites[cell], sprites[from], sprites[to]) < -STRAIGHT;
  return includesCell(vacated(option), cell) || vacated(option).some(from => filled(option).some(to => isBetween(from, to)));
}

const optionsAt = cell => game.options.filter(option => includesCell(cellsOf(option), cell) || isTaken(option, cell));

// Whether a move takes something straight from the first cell to the second, or only swaps what is in the two.
function goesFrom(option, first, second) {
  const [from, to] = [vacated(option), filled(option)];
  if (!from.length && !to.length) {
    const [[a, afterA], [b, afterB] = []] = option.changes.map(pair => pair.map(number => sprites[number].label));
    return option.changes.length === 2 && a === afterB && b === afterA && [first, second].every(cell => includesCell(cellsOf(option), cell));
  }
  if (!isTaken(option, first) || !includesCell(to, second)) return false;
  // A jump also vacates the cell that it passes, but begins at the farthest.
  if (from.length > to.length) return from.every(cell => apart(sprites[cell], sprites[second]) <= apart(sprites[first], sprites[second]));
  const [start, end] = [centreOf(from), centreOf(to)];
  const aim = { x: sprites[first].x + end.x - start.x, y: sprites[first].y + end.y - start.y };
  return cosine(sprites[first], aim, sprites[second]) > STRAIGHT;
}

// The arrow key for the way from one point to another, or undefined if that is slanted.
function arrowBetween(from, to) {
  const least = 0.9 * apart(from, to);
  if (Math.abs(to.x - from.x) > least) return to.x > from.x ? "ArrowRight" : "ArrowLeft";
  if (Math.abs(to.y - from.y) > least) return to.y > from.y ? "ArrowDown" : "ArrowUp";
  return undefined;
}

const cellReader = {
  get instructions() {
    const isOneTouch = game.table.gestures.hasPivot || switches() || game.options.every(option => option.changes.length <= 1);
    return isOneTouch ? "Touch a cell, or choose a move." : "Touch the cell where a move begins and then the one where it ends, or choose a move.";
  },

  // The cell at a point: one that a move or an illegal attempt changes, or else a letter. Otherwise undefined.
  cellAt(point) {
    const attempted = refusals.here().flatMap(attempt => attempt.changes.flat());
    return [...game.options.flatMap(cellsOf), ...stage.scene, ...attempted].find(number => gap(sprites[number], point) === 0);
  },

  // The cell that all moves change, such as that of the man in Sokoban. A touch on any other can stand for a move.
  get pivot() {
    const { hasPivot, pivotLetters } = game.table.gestures;
    if (!hasPivot || !game.options.length) return undefined;
    const shared = cellsOf(game.options[0]).filter(cell => game.options.every(option => includesCell(cellsOf(option), cell)));
    return shared.length === 1 ? shared[0] : shared.find(cell => pivotLetters.includes(letterIn(cell)));
  },

  isPivot(cell) {
    return this.pivot !== undefined && isSameCell(cell, this.pivot);
  },

  tap(point, event) {
    const cell = this.cellAt(point);
    if (hand.held.length) return this.join(hand.held[0], point, event);
    const wasAsking = !byId("choices").hidden;
    const options = cell === undefined ? [] : optionsAt(cell);
    hand.release();
    if (!options.length) return this.refuse([cell], point, "no legal move changes that cell");
    const switchIndex = switches()?.findIndex(number => isSameCell(number, cell)) ?? -1;
    if (switchIndex >= 0) return game.take(game.options[switchIndex]);
    const isEnough = options.every(option => option.changes.length === 1) || (this.pivot !== undefined && !this.isPivot(cell));
    if (isEnough && options.length === 1 && !wasAsking) return game.take(options[0]);
    if (isEnough) return hand.ask(options, [cell], event);
    return hand.hold([cell], this.placesFrom(cell), "Now touch where the move ends, or touch this cell again to let go.");
  },

  placesFrom(cell) {
    const places = option => cellsOf(option).filter(place => !isSameCell(place, cell) && (this.isPivot(cell) || goesFrom(option, cell, place)));
    return optionsAt(cell).flatMap(places);
  },

  // Plays the move from a cell to a point. A move that goes the other way, or between other cells, is only offered.
  join(first, point, event) {
    const second = this.cellAt(point);
    if (second !== undefined && isSameCell(first, second)) return hand.release();
    const options = second === undefined ? [] : optionsAt(first).filter(option => includesCell(cellsOf(option), second));
    const meant = this.isPivot(first) ? options : options.filter(option => goesFrom(option, first, second));
    if (meant.length === 1) return game.take(meant[0]);
    if (options.length) return hand.ask(options, [first, second], event);
    return this.refuse([first, second], point, "no legal move goes between those cells");
  },

  // The labels of the moves that take the pivot towards a point.
  labelsTowards(point) {
    const arrow = this.pivot === undefined ? undefined : arrowBetween(sprites[this.pivot], point);
    return Object.entries(game.table.gestures.pivotArrows).filter(([, key]) => key === arrow).map(([label]) => label);
  },

  // An attempt that has been seen to change many more cells, as a direction has, tells nothing about these.
  refuse(cells, point, fallback) {
    const isAbout = ({ changes }) => {
      const seen = changes.flat();
      const places = unique(seen.map(number => `${sprites[number].x} ${sprites[number].y}`));
      return places.length <= cells.length + 2 && cells.every(cell => cell !== undefined && includesCell(seen, cell));
    };
    const towards = this.labelsTowards(point);
    const attempts = refusals.here().filter(attempt => towards.includes(attempt.label) || isAbout(attempt));
    hand.refuseUnmatched(refusals.explain(attempts, fallback));
  },

  // A drag scrolls the page unless it begins on a cell that could move, now or later.
  grab(point) {
    const cell = this.cellAt(point);
    if (cell === undefined) return null;
    const isPiece = fullness(cell) > EMPTY_LETTERS.indexOf("0") && game.table.gestures.changingLetters.includes(letterIn(cell));
    return isPiece || optionsAt(cell).length ? { cell, places: this.placesFrom(cell) } : null;
  },

  // The pivot may be swiped in a direction, however far its move goes.
  drop({ cell }, point, event) {
    const hasLeftCell = gap(sprites[cell], point) > 0;
    const towards = this.isPivot(cell) && hasLeftCell ? this.labelsTowards(point) : [];
    const options = game.options.filter(option => towards.includes(option.label));
    if (options.length === 1) game.take(options[0]);
    else this.join(cell, point, event);
  },

  marks(option) {
    const pressed = switches()?.[option.index];
    if (pressed !== undefined) return { pieces: [pressed], places: [] };
    const isPlace = cell => this.pivot === undefined ? includesCell(filled(option), cell) : !this.isPivot(cell);
    return { pieces: cellsOf(option).filter(cell => !isPlace(cell)), places: cellsOf(option).filter(isPlace) };
  },
};
