// Passes the pointer's gestures on the board to the reader, and plays directions by the arrow keys.
const DRAG = 8; // pixels that a pointer must travel to begin a drag
const ARROW_WORDS = { ArrowLeft: "left", ArrowUp: "up", ArrowDown: "down", ArrowRight: "right" };

const isPlaying = () => !byId("playing").hidden;

const pointer = {
  from: null, // where it went down, for as long as it is down
  grip: null, // what the reader's `grab` found there
  hasTravelled: false, // if so, the gesture is no tap, even if nothing was grabbed

  down(event) {
    this.hasTravelled = false;
    this.from = stage.pointOf(event);
    this.grip = hand.reader?.grab(this.from) ?? null;
  },

  move(event) {
    const { grip, from } = this;
    const point = stage.pointOf(event);
    if (!this.hasTravelled && apart(point, from) * stage.scale < DRAG) return;
    if (!this.hasTravelled && grip) {
      stage.show(stage.scene); // ends any glide
      stage.root.setPointerCapture(event.pointerId);
      hand.mark(grip.crew?.filter(number => number !== grip.piece) ?? [], grip.places ?? []);
    }
    this.hasTravelled = true;
    if (grip?.piece === undefined) return;
    const { x, y } = sprites[grip.piece];
    grip.at = { x: x + point.x - from.x, y: y + point.y - from.y };
    stage.hold(grip.piece, grip.at);
  },

  up(event) {
    this.move(event);
    if (this.hasTravelled && this.grip) {
      const moveCount = game.path.length;
      hand.release();
      hand.reader.drop(this.grip, stage.pointOf(event), event);
      if (game.path.length === moveCount) stage.settle();
    }
    this.from = this.grip = null;
  },
};

stage.root.onpointerdown = event => {
  if (event.isPrimary && !event.button && isPlaying()) pointer.down(event);
};
stage.root.onpointermove = event => {
  if (event.isPrimary && event.buttons && pointer.from) pointer.move(event);
};
stage.root.onpointerup = event => {
  if (event.isPrimary && pointer.from) pointer.up(event);
};
stage.root.onpointercancel = () => {
  pointer.from = pointer.grip = null;
  stage.settle();
};
// A tap is handled at the click. If it were handled earlier, the click would press a menu that the tap had just opened.
stage.root.onclick = event => {
  if (!pointer.hasTravelled && isPlaying()) hand.reader?.tap(stage.pointOf(event), event);
};
stage.root.addEventListener("touchmove", event => {
  if (pointer.grip) event.preventDefault(); // the drag must neither scroll the page nor go back in the history
}, { passive: false });

// A click outside the board closes the menu.
addEventListener("click", event => {
  if (!byId("choices").hidden && !byId("board").contains(event.target)) hand.release();
}, true);

function playArrow(key) {
  const { arrows, hasPivot, vehicle } = game.table.gestures;
  const movesHeld = option => hand.held.every(piece => includesCell(cellsOf(option), piece));
  const options = game.options.filter(option => arrows[option.label] === key && movesHeld(option));
  const labels = Object.keys(arrows).filter(label => arrows[label] === key);
  const board = byId("board").getBoundingClientRect();
  // With moves such as "A up" and "B up", a key does not say which piece is meant.
  const isPieceKnown = labels.length === 1 || hand.held.length > 0 || hasPivot || vehicle !== null;
  if (options.length === 1 && isPieceKnown) return game.take(options[0]);
  if (options.length) return hand.ask(options, [], { clientX: board.left + board.width / 2, clientY: board.top });
  return hand.refuse(labels.length === 1 ? refusals.ofLabel(labels[0]) : refusals.explain([], `no legal move goes ${ARROW_WORDS[key]}`));
}

addEventListener("keydown", event => {
  if (!isPlaying() || event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key === "Escape") hand.release();
  if (event.key in ARROW_WORDS && Object.keys(game.table.gestures.arrows).length) {
    event.preventDefault();
    playArrow(event.key);
  }
});
