// Works out which move a touch or a drag means, from the picture alone. If it could mean several moves, the page asks.
//
// A piece is a sprite that some move changes. A move carries a piece if the piece keeps its size and changes its place.
// A lifted piece is one that has `over`, such as a disk on a peg. A target is a pair of an option and a `place`, the
// sprite that the chosen piece would become. A ghost is an outline that marks a piece or a place.
const FINGER = 14; // pixels by which a touch may miss
const DRAG = 8; // pixels that a pointer must travel to begin a drag

const unique = values => [...new Set(values)];
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const nearest = (items, distance) => items.reduce((best, item) => distance(item) < distance(best) ? item : best, items[0]);
const isLifted = number => sprites[number].over !== null;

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
const anyPainted = () => [...stage.scene].some(number => isPainted(sprites[number]));

// The sprite that a piece becomes, if this move carries it. Otherwise null.
function landing(option, number) {
  const next = option.changes.find(([old]) => old === number)?.[1] ?? null;
  if (next === null) return null;
  const [from, to] = [sprites[number], sprites[next]];
  return apart(from, to) > 0 && from.width === to.width && from.height === to.height ? next : null;
}

// Whether a ghost in this sprite's place would cover nothing that has a label.
const isFree = number => ![...stage.scene].some(shown => sprites[shown].label && overlap(sprites[shown], sprites[number]));

// For a move that carries nothing, the one piece that is nearest to the centre of all that it changes. Otherwise null.
function middle(option) {
  const pieces = changed(option);
  if (!pieces.length || pieces.some(number => landing(option, number) !== null)) return null;
  const mean = axis => pieces.reduce((sum, number) => sum + sprites[number][axis], 0) / pieces.length;
  const centre = { x: mean("x"), y: mean("y") };
  const fromCentre = number => apart(sprites[number], centre);
  const least = fromCentre(nearest(pieces, fromCentre));
  const closest = pieces.filter(number => fromCentre(number) < least + data.unit / 1000);
  return closest.length === 1 ? closest[0] : null;
}

// If every piece is the middle of exactly one move, as in Lights Out, the pieces act as buttons. Returns the button of
// each option, or null if the puzzle is not like that.
function buttons() {
  const middles = game.options.map(middle);
  const pieceCount = unique(game.options.flatMap(changed)).length;
  const areDistinct = !middles.includes(null) && unique(middles).length === middles.length;
  return areDistinct && middles.length === pieceCount ? middles : null;
}

// The sprite on top at a point. A finger that just misses a piece, and hits only scenery, means the piece.
function spriteAt(point) {
  const topFirst = inOrder(stage.scene).reverse();
  const distance = number => gap(sprites[number], point);
  const top = topFirst.find(number => distance(number) === 0);
  if (top !== undefined && isPainted(sprites[top]) && (sprites[top].label || changing(top).length)) return top;
  const labelled = topFirst.filter(number => isPainted(sprites[number]) && sprites[number].label);
  return nearest(labelled.filter(number => distance(number) * stage.scale <= FINGER), distance) ?? top;
}

// What a touch at this point refers to: the `options` that it could mean, and their `piece` if there is just one.
// `direct` says that the touch hit the piece itself. Otherwise `touched` is the sprite that it hit, such as a peg.
function subject(point) {
  const touched = spriteAt(point);
  if (touched === undefined) return { options: [] };
  const keys = buttons();
  if (keys?.includes(touched)) return { piece: touched, options: [game.options[keys.indexOf(touched)]], direct: true };
  if (changing(touched).length) return { piece: touched, options: changing(touched), direct: true };
  const pieces = unique(game.options.flatMap(changed)).filter(piece => standsFor(touched, piece));
  return { touched, piece: pieces.length === 1 ? pieces[0] : undefined, options: unique(pieces.flatMap(changing)) };
}

// Whether a touch on a sprite that cannot move counts for a piece. A rod stands for the lifted pieces on it. Any other
// piece must have its centre on the sprite, or be the same actor.
function standsFor(touched, piece) {
  const sprite = sprites[touched];
  if (!isLifted(piece)) return gap(sprite, sprites[piece]) === 0 || sprites[piece].actor === sprite.actor;
  const isNarrow = sprite.width < 2 * hand.reach() + data.unit; // unlike a base under all the rods
  return !isLifted(touched) && sprites[piece].x === sprite.x && isNarrow;
}

// The visitor's gesture so far.
const hand = {
  targets: [], // where the chosen or hinted pieces can land
  piece: undefined, // the piece that was touched
  grip: null, // what `press` found, for as long as the pointer is down
  dropped: false, // whether the last gesture was a drag

  // How far to either side of a rod a lifted piece may be dropped: half of the widest piece, and a margin.
  reach: () => Math.max(0, ...[...stage.scene].filter(isLifted).map(number => sprites[number].width / 2)) + 0.35 * data.unit,

  // Cancels any choice, and shows `tip` or else the usual advice.
  release(tip) {
    Object.assign(this, { targets: [], piece: undefined });
    byId("ghosts").replaceChildren();
    byId("choices").hidden = true;
    byId("tip").textContent = tip ?? this.advice();
  },

  advice() {
    if (game.solved) return "";
    if (!game.options.length) return "No move is legal here.";
    const touchable = game.options.some(option => changed(option).some(number => isPainted(sprites[number])));
    return touchable ? "Touch or drag a piece, or choose a move." : "Choose a move.";
  },

  // Outlines the pieces, and the free places where they can land.
  mark(pieces, targets, tip) {
    this.release(tip);
    this.targets = targets;
    const ghost = (number, ...names) => {
      const group = svg("g", { transform: `translate(${sprites[number].x * ZOOM} ${sprites[number].y * ZOOM})` });
      group.append(...names.map(name => svg("rect", { ...outline(sprites[number]), class: name })));
      return group;
    };
    const places = unique(targets.map(target => target.place)).filter(isFree);
    // The halo sets the outline off from a piece of the same shade.
    byId("ghosts").append(...pieces.map(number => ghost(number, "halo", "chosen")));
    byId("ghosts").append(...places.map(number => ghost(number, "landing")));
  },

  // Marks a hinted move on the picture.
  suggest(option) {
    const key = buttons()?.[game.options.indexOf(option)];
    const labelled = changed(option).filter(number => sprites[number].label);
    let pieces = [];
    if (key !== undefined) pieces = [key];
    else if (anyPainted()) pieces = labelled.length ? labelled : changed(option);
    const targets = pieces.flatMap(piece => this.targetsOf(piece, [option]));
    this.mark(pieces, targets.every(target => isFree(target.place)) ? targets : [], `Hint: ${option.label}`);
  },

  targetsOf: (piece, options) => options.map(option => ({ option, place: landing(option, piece) })).filter(({ place }) => place !== null),

  // The options whose target is nearest to a point, and within `slack` of it. For a lifted piece, any point on the
  // target's rod counts.
  aimedAt(point, targets, slack) {
    const close = targets.filter(({ place }) =>
      isLifted(place) ? Math.abs(point.x - sprites[place].x) <= this.reach() : gap(sprites[place], point) <= slack);
    const distance = ({ place }) => apart(sprites[place], point);
    const best = nearest(close, distance);
    return unique(close.filter(target => distance(target) === distance(best)).map(target => target.option));
  },

  choose(options, event, held = null) {
    if (options.length === 1) game.take(options[0], held);
    else this.ask(options, event);
  },

  // Opens a menu of the options.
  ask(options, { clientX, clientY }) {
    const menu = byId("choices");
    const board = byId("board").getBoundingClientRect();
    menu.replaceChildren(html("p", "Which move?"), ...options.map(option => game.button(option)));
    menu.hidden = false;
    menu.style.left = "0";
    // The menu goes under the picture, which the visitor needs in order to choose. If the window is too short for
    // that, the menu covers part of the picture, but stays clear of the finger.
    let top = Math.min(board.bottom, innerHeight - menu.offsetHeight);
    if (top < board.bottom && top <= clientY + FINGER) {
      const aboveFinger = clientY - 2 * FINGER - menu.offsetHeight;
      top = aboveFinger > 0 ? aboveFinger : clientY + 2 * FINGER;
    }
    menu.style.top = `${top - board.top}px`;
    menu.style.left = `${Math.max(0, Math.min(board.width - menu.offsetWidth, clientX - board.left - menu.offsetWidth / 2))}px`;
  },

  tap(event) {
    const point = stage.pointOf(event);
    const { touched, piece, options, direct } = subject(point);
    const wasAsking = !byId("choices").hidden;
    // The targets of a hint do not capture a touch on a piece that has moves of its own.
    const offered = this.piece !== undefined || !direct ? this.targets : [];
    const aimed = this.aimedAt(point, offered, direct ? 0 : FINGER / stage.scale);
    if (aimed.length) return this.choose(aimed, event);
    if (piece !== undefined && piece === this.piece) return this.release();
    if (!options.length) {
      if (this.piece !== undefined && !wasAsking) return this.release("It cannot go there.");
      const isStuck = touched !== undefined && isPainted(sprites[touched]) && sprites[touched].label;
      return this.release(isStuck ? "That piece cannot move now." : undefined);
    }
    // A lifted piece waits for its target even if it has only one, as the visitor will touch that next.
    const lifted = piece !== undefined && isLifted(piece);
    const targets = piece === undefined ? [] : this.targetsOf(piece, options);
    const carries = option => changed(option).some(number => landing(option, number) !== null);
    if (options.length === 1 && !(lifted && targets.length) && (direct || !carries(options[0]))) return game.take(options[0]);
    const places = unique(targets.map(target => target.place));
    // The visitor chooses by touching a place if each option has one that can be told apart, and otherwise from a menu.
    const byPlace = targets.length === options.length && (lifted || places.length > 1 && places.every(isFree));
    this.mark([piece ?? touched], byPlace ? targets : [], byPlace ? "Now touch where it should go." : undefined);
    this.piece = piece;
    if (!byPlace) this.ask(options, event);
  },

  press(event) {
    const from = stage.pointOf(event);
    const about = subject(from);
    const targets = about.direct ? this.targetsOf(about.piece, changing(about.piece)) : [];
    // A sprite that stands for every move, such as the board, is scenery. A drag on it scrolls the page.
    const holds = about.direct || about.options.length > 0 && about.options.length < game.options.length;
    this.grip = { ...about, from, targets, holds, dragging: false };
  },

  drag(event) {
    const { grip } = this;
    const point = stage.pointOf(event);
    if (!grip.dragging && apart(point, grip.from) * stage.scale < DRAG) return;
    if (!grip.dragging) {
      stage.show(stage.scene); // ends any glide
      stage.root.setPointerCapture(event.pointerId);
      this.mark([], grip.targets);
    }
    grip.dragging = true;
    if (!grip.targets.length) return;
    const { x, y } = sprites[grip.piece];
    grip.at = { x: x + point.x - grip.from.x, y: y + point.y - grip.from.y };
    stage.hold(grip.piece, grip.at);
  },

  drop(event) {
    const { piece, options, targets, at } = this.grip;
    if (!targets.length) {
      // No piece is carried, as in a drag from jug to jug. The picture does not show such a move's direction, so ask.
      const there = subject(stage.pointOf(event)).options;
      const shared = options.filter(option => there.includes(option));
      return shared.length ? this.ask(shared, event) : this.release();
    }
    // A target counts only once the piece is nearer to it than to where the piece began.
    const onward = targets.filter(({ place }) => isLifted(place) || apart(sprites[place], at) < apart(sprites[piece], at));
    const aimed = this.aimedAt(at, onward, FINGER / stage.scale);
    if (aimed.length !== 1) stage.settle();
    if (aimed.length) this.choose(aimed, event, { number: piece, at });
    else if (apart(at, sprites[piece]) * stage.scale < 2 * FINGER) this.tap(event);
    else this.release("It cannot go there.");
  },
};

const isTouchable = () => !byId("playing").hidden && anyPainted();
stage.root.onpointerdown = event => {
  if (event.isPrimary && !event.button && isTouchable()) hand.press(event);
};
stage.root.onpointermove = event => {
  if (event.isPrimary && event.buttons && hand.grip?.holds) hand.drag(event);
};
stage.root.onpointerup = event => {
  if (!event.isPrimary) return;
  hand.dropped = hand.grip?.dragging;
  if (hand.dropped) hand.drop(event);
  hand.grip = null;
};
stage.root.onpointercancel = () => {
  hand.grip = null;
  stage.settle();
};
// A tap is handled at the click. If it were handled earlier, the click would press a menu that the tap had just opened.
stage.root.onclick = event => {
  if (!hand.dropped && isTouchable()) hand.tap(event);
};
stage.root.addEventListener("touchmove", event => {
  if (hand.grip?.holds) event.preventDefault(); // the drag must not scroll the page
}, { passive: false });
addEventListener("keydown", event => {
  if (event.key === "Escape") hand.release();
});
// A click outside the board closes the menu.
addEventListener("click", event => {
  if (!byId("choices").hidden && !byId("board").contains(event.target)) hand.release();
}, true);
