// The visitor's gesture so far, and how it is marked on the picture.
//
// A piece is a sprite that some move changes. A move carries a piece if the piece keeps its size and changes its place.
// A lifted piece is one that has `over`, such as a disk on a peg. A ghost is an outline that marks a piece or a place.
//
// A *reader* interprets the gestures for one kind of picture: rods.js, crews.js, cells.js, or for any other pieces.js. It
// plays a move only if the gesture leaves no doubt, and otherwise asks or refuses. A reader has:
//
// - `instructions`, a sentence on how to play, and `tap(point, event)`.
// - `grab(point)`: null if a drag from there should scroll the page. Otherwise a grip, with the `piece` that follows
//   the finger, if one does, and the `places` where it can land.
// - `drop(grip, point, event)`. The grip then also has where the piece is (`at`).
// - `marks(option)`: the `pieces` and `places` that show a hinted move.
const FINGER = 14; // pixels by which a touch may miss

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const nearest = (items, distance) => items.reduce((best, item) => distance(item) < distance(best) ? item : best, items[0]);
const isLifted = number => sprites[number].over !== null;
const isLabelledPiece = number => number !== undefined && isPainted(sprites[number]) && Boolean(sprites[number].label);
const slack = () => FINGER / stage.scale;
// A label on one line. Chinese is wrapped between letters, and not at spaces.
const unwrapped = label => label.replace(/(?<=[^ -~])\n(?=[^ -~])/g, "").replaceAll("\n", " ");
const nameOf = number => sprites[number].label ? `\u201c${unwrapped(sprites[number].label)}\u201d` : "that piece";

function centreOf(numbers) {
  const mean = axis => numbers.reduce((sum, number) => sum + sprites[number][axis], 0) / numbers.length;
  return { x: mean("x"), y: mean("y") };
}

// How far a point lies outside a sprite.
function gap(sprite, { x, y }) {
  const [width, height] = spread(sprite);
  return Math.max(0, Math.abs(x - sprite.x) - width / 2, Math.abs(y - sprite.y) - height / 2);
}

// Whether two sprites overlap. Sprites that only touch do not.
function overlap(a, b) {
  const [aWidth, aHeight] = spread(a);
  const [bWidth, bHeight] = spread(b);
  return Math.abs(a.x - b.x) < 0.49 * (aWidth + bWidth) && Math.abs(a.y - b.y) < 0.49 * (aHeight + bHeight);
}

// The pieces that an option changes, and the options that change a piece.
const changed = option => option.changes.map(([old]) => old).filter(old => old !== null);
const changing = number => game.options.filter(option => changed(option).includes(number));

// The sprite that a piece becomes, if this move carries it. Otherwise null.
function landing(option, number) {
  const next = option.changes.find(([old]) => old === number)?.[1] ?? null;
  if (next === null) return null;
  const [from, to] = [sprites[number], sprites[next]];
  return apart(from, to) > 0 && from.width === to.width && from.height === to.height ? next : null;
}

const isCarrying = option => changed(option).some(number => landing(option, number) !== null);

// Whether a ghost in this sprite's place would cover nothing that has a label.
const isFree = number => ![...stage.scene].some(shown => sprites[shown].label && overlap(sprites[shown], sprites[number]));

// The sprite on top at a point. A finger that just misses a labelled piece, and hits only scenery, means the piece.
function spriteAt(point) {
  const topFirst = inOrder(stage.scene).reverse();
  const distance = number => gap(sprites[number], point);
  const top = topFirst.find(number => distance(number) === 0);
  if (top !== undefined && isPainted(sprites[top]) && (sprites[top].label || changing(top).length)) return top;
  const labelled = topFirst.filter(isLabelledPiece);
  return nearest(labelled.filter(number => distance(number) <= slack()), distance) ?? top;
}

// For a move that carries nothing, the one piece that is nearest to the centre of all that it changes. Otherwise null.
function middle(option) {
  const pieces = changed(option);
  if (!pieces.length || isCarrying(option)) return null;
  const centre = centreOf(pieces);
  const fromCentre = number => apart(sprites[number], centre);
  const least = fromCentre(nearest(pieces, fromCentre));
  const closest = pieces.filter(number => fromCentre(number) < least + data.unit / 1000);
  return closest.length === 1 ? closest[0] : null;
}

// If every piece is the middle of exactly one move, as in Lights Out, the pieces act as switches. Returns the switch of
// each option, or null if the puzzle is not like that.
function switches() {
  const middles = game.options.map(middle);
  const pieceCount = unique(game.options.flatMap(changed)).length;
  const areDistinct = !middles.includes(null) && unique(middles).length === middles.length;
  return areDistinct && middles.length === pieceCount ? middles : null;
}

const hand = {
  held: [], // the sprites that the visitor has chosen, and that wait for their target
  hinted: null, // the option that is marked as a hint

  // Null if the picture is only prose.
  get reader() {
    if (game.table.rods) return rodReader;
    if (data.isTextBoard) return cellReader;
    if (game.table.gestures.hasCrews) return crewReader;
    return [...stage.scene].some(number => isPainted(sprites[number])) ? pieceReader : null;
  },

  // Cancels any choice, and shows `tip` or else the usual instructions.
  release(tip) {
    this.held = [];
    this.hinted = null;
    byId("ghosts").replaceChildren();
    byId("choices").hidden = true;
    document.querySelector(".hinted")?.classList.remove("hinted");
    byId("tip").className = "";
    byId("tip").textContent = tip ?? this.instructions();
  },

  // Says why a move is not played. What is held stays held, so that the next touch is still its target.
  refuse(reason) {
    byId("choices").hidden = true;
    byId("tip").className = "refusal";
    byId("tip").textContent = reason;
  },

  instructions() {
    if (game.solved) return "";
    if (!game.options.length) return "No move is legal here.";
    if (game.options.every(option => option.state === null)) return "All moves from here lead beyond the states that this page holds.";
    const hasKeys = Object.keys(game.table.gestures.arrows).length && matchMedia("(hover: hover)").matches;
    return `${this.reader?.instructions ?? "Choose a move."}${hasKeys ? " The arrow keys play too." : ""}`;
  },

  // Outlines the pieces, and the places where they can land.
  mark(pieces, places, tip) {
    this.release(tip);
    const ghost = (number, ...names) => {
      const group = svg("g", { transform: `translate(${sprites[number].x * ZOOM} ${sprites[number].y * ZOOM})` });
      group.append(...names.map(name => svg("rect", { ...outline(sprites[number]), class: name })));
      return group;
    };
    // The halo sets the outline off from a piece of the same shade.
    byId("ghosts").append(...pieces.map(number => ghost(number, "halo", "chosen")));
    byId("ghosts").append(...unique(places).map(number => ghost(number, "landing")));
  },

  hold(pieces, places, tip) {
    this.mark(pieces, places, tip);
    this.held = pieces;
  },

  suggest(option, tip) {
    const { pieces = [], places = [] } = this.reader?.marks(option) ?? {};
    this.mark(pieces, places, tip);
    this.hinted = option;
  },

  // Whether this point is on a place that a hint has marked.
  isOnHint(point) {
    return this.hinted !== null && this.reader.marks(this.hinted).places.some(place => gap(sprites[place], point) === 0);
  },

  // Opens a menu of the options, with `pieces` outlined.
  ask(options, pieces, { clientX, clientY }) {
    this.mark(pieces, []);
    const menu = byId("choices");
    const buttons = options.map(option => {
      const button = html("button", "");
      describeMove(button, option.label, option);
      button.onclick = () => game.take(option);
      return button;
    });
    const cancel = Object.assign(html("button", "Cancel"), { id: "cancel", onclick: () => this.release() });
    menu.replaceChildren(html("p", options.length > 1 ? "Which move?" : "Play this move?"), ...buttons, cancel);
    menu.hidden = false;
    menu.style.left = "0";
    // The menu goes under the picture, which the visitor needs in order to choose. If the window is too short for
    // that, the menu covers part of the picture, but stays clear of the finger.
    const board = byId("board").getBoundingClientRect();
    let top = Math.min(board.bottom, innerHeight - menu.offsetHeight);
    if (top < board.bottom && top <= clientY + FINGER) {
      const aboveFinger = clientY - 2 * FINGER - menu.offsetHeight;
      top = aboveFinger > 0 ? aboveFinger : clientY + 2 * FINGER;
    }
    menu.style.top = `${top - board.top}px`;
    menu.style.left = `${Math.max(0, Math.min(board.width - menu.offsetWidth, clientX - board.left - menu.offsetWidth / 2))}px`;
  },

  // A move to a state beyond the page has no picture, so a gesture that matches nothing may have meant it.
  refuseUnmatched(reason) {
    const isAtEdge = game.options.some(option => option.state === null);
    this.refuse(isAtEdge ? "That move is not legal, or it leads beyond the states that this page holds." : reason);
  },
};
