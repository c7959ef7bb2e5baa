// Works out which move a touch or a drag means, from the picture alone. Where it could mean several, it asks.
const FINGER = 14, DRAG = 8; // pixels: by which a touch may miss, and that a drag must cover

const unique = values => [...new Set(values)];
const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
const nearest = (items, distance) => items.reduce((one, other) => distance(other) < distance(one) ? other : one, items[0]);
const isLifted = number => sprites[number].over !== null;

// How far a point lies outside a sprite.
function gap(sprite, { x, y }) {
  const [width, height] = spread(sprite);
  return Math.max(0, Math.abs(x - sprite.x) - width / 2, Math.abs(y - sprite.y) - height / 2);
}

function overlap(one, other) {
  const [[a, b], [c, d]] = [spread(one), spread(other)];
  return Math.abs(one.x - other.x) < 0.49 * (a + c) && Math.abs(one.y - other.y) < 0.49 * (b + d);
}

const changed = option => option.changes.map(([old]) => old).filter(old => old !== null);
const changing = number => game.options.filter(option => changed(option).includes(number));

// The sprite that a piece becomes, if this move carries it somewhere else.
function landing(option, number) {
  const next = option.changes.find(([old]) => old === number)?.[1] ?? null, [from, to] = [sprites[number], sprites[next]];
  return next !== null && apart(from, to) > 0 && from.width === to.width && from.height === to.height ? next : null;
}

// Whether a ghost there would cover no piece.
const isFree = number => ![...stage.scene].some(other => sprites[other].label && overlap(sprites[other], sprites[number]));

// The piece at the very middle of all that a move changes in place, if there is one.
function middle(option) {
  const pieces = changed(option);
  if (!pieces.length || pieces.some(number => landing(option, number) !== null)) return null;
  const mean = axis => pieces.reduce((sum, number) => sum + sprites[number][axis], 0) / pieces.length;
  const centre = { x: mean("x"), y: mean("y") }, off = number => apart(sprites[number], centre), least = off(nearest(pieces, off));
  const closest = pieces.filter(number => off(number) < least + data.unit / 1000);
  return closest.length === 1 ? closest[0] : null;
}

// Where each piece that can change is the middle of just one move, the pieces are buttons, as lights are. Else null.
function buttons() {
  const middles = game.options.map(middle), count = unique(game.options.flatMap(changed)).length;
  return !middles.includes(null) && unique(middles).length === middles.length && middles.length === count ? middles : null;
}

// The sprite on top at a point. A finger that just misses a piece, and hits only scenery, means the piece.
function spriteAt(point) {
  const all = inOrder(stage.scene).reverse(), top = all.find(number => gap(sprites[number], point) === 0);
  if (top !== undefined && isPainted(sprites[top]) && (sprites[top].label || changing(top).length)) return top;
  const close = all.filter(number => isPainted(sprites[number]) && sprites[number].label && gap(sprites[number], point) * stage.scale <= FINGER);
  return nearest(close, number => gap(sprites[number], point)) ?? top;
}

// What a touch is about: a `piece` and its moves. It is `direct` unless it hit only what holds the piece, or a twin.
function subject(point) {
  const touched = spriteAt(point);
  if (touched === undefined) return { options: [] };
  const keys = buttons();
  if (keys?.includes(touched)) return { piece: touched, options: [game.options[keys.indexOf(touched)]], direct: true };
  if (changing(touched).length) return { piece: touched, options: changing(touched), direct: true };
  const sprite = sprites[touched], isRelated = number => isLifted(number)
    ? !isLifted(touched) && sprites[number].x === sprite.x && sprite.width < 2 * hand.reach() + data.unit
    : gap(sprite, sprites[number]) === 0 || sprites[number].actor === sprite.actor;
  const pieces = unique(game.options.flatMap(changed)).filter(isRelated);
  return { touched, piece: pieces.length === 1 ? pieces[0] : undefined, options: unique(pieces.flatMap(changing)) };
}

const hand = {
  targets: [], // where the chosen pieces can land: a sprite's number and its move
  piece: undefined, // the one that was touched
  grip: null, // from the pointer going down until it lifts

  // How far to either side of its landing a lifted piece may be put: its rod's share of the picture.
  reach: () => Math.max(0, ...[...stage.scene].filter(isLifted).map(number => sprites[number].width / 2)) + 0.35 * data.unit,

  release(tip) {
    Object.assign(this, { targets: [], piece: undefined });
    byId("ghosts").replaceChildren();
    byId("choices").hidden = true;
    const touchable = game.options.some(option => changed(option).some(number => isPainted(sprites[number])));
    byId("tip").textContent = tip ?? (game.solved ? "" : !game.options.length ? "No move is legal here."
      : touchable ? "Touch or drag a piece, or choose a move." : "Choose a move.");
  },

  // Outlines the pieces, and the free places where they can land. Neither hides a piece.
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

  suggest(option) {
    const key = buttons()?.[game.options.indexOf(option)], all = changed(option), labelled = all.filter(number => sprites[number].label);
    const pieces = key !== undefined ? [key] : [...stage.scene].some(number => isPainted(sprites[number])) ? labelled.length ? labelled : all : [];
    const targets = pieces.flatMap(piece => this.targetsOf(piece, [option]));
    this.mark(pieces, targets.every(target => isFree(target.place)) ? targets : [], `Hint: ${option.label}`);
  },

  targetsOf: (piece, options) => options.map(option => ({ option, place: landing(option, piece) })).filter(({ place }) => place !== null),

  // The moves that land at a point. A lifted piece lands on its rod, wherever on that the point is.
  aimedAt(point, targets, slack) {
    const miss = ({ place }) => isLifted(place) ? Math.max(0, Math.abs(point.x - sprites[place].x) - this.reach()) : gap(sprites[place], point);
    const close = targets.filter(target => miss(target) <= (isLifted(target.place) ? 0 : slack));
    const off = ({ place }) => apart(sprites[place], point), best = nearest(close, off);
    return unique(close.filter(target => off(target) === off(best)).map(target => target.option));
  },

  choose(options, event, held = null) {
    options.length === 1 ? game.take(options[0], held) : this.ask(options, event);
  },

  ask(options, { clientX, clientY }) {
    const menu = byId("choices"), board = byId("board").getBoundingClientRect();
    menu.replaceChildren(html("p", "Which move?"), ...options.map(option => game.button(option)));
    menu.hidden = false;
    menu.style.left = "0";
    // Under the picture, which the visitor needs in order to choose; but in the window, and clear of the finger.
    const below = Math.min(board.bottom, innerHeight - menu.offsetHeight), above = clientY - 2 * FINGER - menu.offsetHeight;
    const top = below === board.bottom || below > clientY + FINGER ? below : above > 0 ? above : clientY + 2 * FINGER;
    menu.style.top = `${top - board.top}px`;
    menu.style.left = `${Math.max(0, Math.min(board.width - menu.offsetWidth, clientX - board.left - menu.offsetWidth / 2))}px`;
  },

  tap(event) {
    const point = stage.pointOf(event), { touched, piece, options, direct } = subject(point), wasAsking = !byId("choices").hidden;
    // A hint is only an offer, so it does not take a touch that has moves of its own.
    const offered = this.piece !== undefined || !direct ? this.targets : [];
    const aimed = this.aimedAt(point, offered, direct ? 0 : FINGER / stage.scale);
    if (aimed.length) return this.choose(aimed, event);
    if (piece !== undefined && piece === this.piece) return this.release();
    if (!options.length) {
      const stuck = touched !== undefined && isPainted(sprites[touched]) && sprites[touched].label;
      return this.release(this.piece !== undefined && !wasAsking ? "It cannot go there." : stuck ? "That piece cannot move now." : undefined);
    }
    // A lifted piece waits for its target even if it has only one, as the visitor will touch that next.
    const lifted = piece !== undefined && isLifted(piece), targets = piece === undefined ? [] : this.targetsOf(piece, options);
    const carries = option => changed(option).some(number => landing(option, number) !== null);
    if (options.length === 1 && !(lifted && targets.length) && (direct || !carries(options[0]))) return game.take(options[0]);
    const places = unique(targets.map(target => target.place));
    const byPlace = targets.length === options.length && (lifted || places.length > 1 && places.every(isFree));
    this.mark([piece ?? touched], byPlace ? targets : [], byPlace ? "Now touch where it should go." : undefined);
    this.piece = piece;
    if (!byPlace) this.ask(options, event);
  },

  press(event) {
    const from = stage.pointOf(event), about = subject(from);
    const targets = about.direct ? this.targetsOf(about.piece, changing(about.piece)) : [];
    // What has to do with every move is mere scenery, which is left to scroll the page.
    const holds = about.direct || about.options.length > 0 && about.options.length < game.options.length;
    this.grip = { ...about, from, targets, holds, dragging: false };
  },

  drag(event) {
    const { grip } = this, point = stage.pointOf(event);
    if (!grip.dragging && apart(point, grip.from) * stage.scale < DRAG) return;
    if (!grip.dragging) {
      stage.show(stage.scene); // ends any glide
      stage.root.setPointerCapture(event.pointerId);
      this.mark([], grip.targets);
    }
    grip.dragging = true;
    if (!grip.targets.length) return;
    const { x, y } = sprites[grip.piece];
    stage.hold(grip.piece, grip.at = { x: x + point.x - grip.from.x, y: y + point.y - grip.from.y });
  },

  drop(event) {
    const { piece, options, targets, at } = this.grip;
    if (!targets.length) {
      // Nothing travels, as from jug to jug. The picture cannot tell which way such a move goes, so always ask.
      const there = subject(stage.pointOf(event)).options, shared = options.filter(option => there.includes(option));
      return shared.length ? this.ask(shared, event) : this.release();
    }
    const onward = targets.filter(({ place }) => isLifted(place) || apart(sprites[place], at) < apart(sprites[piece], at));
    const aimed = this.aimedAt(at, onward, FINGER / stage.scale);
    if (aimed.length !== 1) stage.settle();
    if (aimed.length) this.choose(aimed, event, { number: piece, at });
    else if (apart(at, sprites[piece]) * stage.scale < 2 * FINGER) this.tap(event);
    else this.release("It cannot go there.");
  },
};

const isTouchable = () => !byId("playing").hidden && [...stage.scene].some(number => isPainted(sprites[number]));
stage.root.onpointerdown = event => event.isPrimary && !event.button && isTouchable() && hand.press(event);
stage.root.onpointermove = event => event.isPrimary && event.buttons && hand.grip?.holds && hand.drag(event);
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
// A tap waits for the click, or that would press whatever the tap has put under the finger.
stage.root.onclick = event => !hand.dropped && isTouchable() && hand.tap(event);
stage.root.addEventListener("touchmove", event => hand.grip?.holds && event.preventDefault(), { passive: false });
addEventListener("keydown", event => event.key === "Escape" && hand.release());
addEventListener("click", event => byId("choices").hidden || byId("board").contains(event.target) || hand.release(), true);
