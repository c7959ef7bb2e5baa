// The reader for any picture with painted pieces. It works out from the shapes alone which move a gesture means.
// A target is a pair of an option and a `place`, the sprite that the chosen piece would become.
const SAME_WAY = 0.8; // the least cosine between a swipe and the move that it means

const targetsOf = (piece, options) =>
  options.map(option => ({ option, place: landing(option, piece) })).filter(({ place }) => place !== null);

function cosine(origin, a, b) {
  const product = (a.x - origin.x) * (b.x - origin.x) + (a.y - origin.y) * (b.y - origin.y);
  return product / (apart(origin, a) * apart(origin, b));
}

// What a touch at this point refers to: the `options` that it could mean, and their `piece` if there is just one.
// `direct` says that the touch hit the piece itself. Otherwise `touched` is the sprite that it hit, such as a jug.
function subject(point) {
  const touched = spriteAt(point);
  if (touched === undefined) return { options: [] };
  const switchIndex = switches()?.indexOf(touched) ?? -1;
  if (switchIndex >= 0) return { piece: touched, options: [game.options[switchIndex]], direct: true, isSwitch: true };
  if (changing(touched).length) return { piece: touched, options: changing(touched), direct: true };
  const pieces = unique(game.options.flatMap(changed)).filter(piece => standsFor(touched, piece));
  return { touched, piece: pieces.length === 1 ? pieces[0] : undefined, options: unique(pieces.flatMap(changing)) };
}

// Whether a touch on a sprite that cannot move counts for a piece. A pole stands for the lifted pieces on it. Any other
// piece must have its centre on the sprite.
function standsFor(touched, piece) {
  const sprite = sprites[touched];
  if (!isLifted(piece)) return gap(sprite, sprites[piece]) === 0;
  const isNarrow = sprite.width < 2 * sprites[piece].width + data.unit; // unlike a base under all the poles
  return !isLifted(touched) && sprites[piece].x === sprite.x && isNarrow;
}

// Whether a move changes labelled pieces that a gesture with `piece` has not asked for. It has asked for the vehicle,
// and for any piece that is pushed out of its place by one that it has asked for.
function takesOthers(option, piece) {
  const isCounted = number => isLabelledPiece(number) && sprites[number].actor !== game.table.gestures.vehicle;
  const asked = new Set([piece]);
  for (const number of asked) {
    const place = landing(option, number);
    if (place === null) continue;
    for (const other of changed(option)) if (overlap(sprites[other], sprites[place])) asked.add(other);
  }
  return changed(option).some(number => isCounted(number) && !asked.has(number));
}

// The targets that are nearest to a point, if it is within `margin` of them. For a lifted piece, the height is ignored.
function aimedAt(point, targets, margin) {
  const isClose = place => gap(sprites[place], isLifted(place) ? { x: point.x, y: sprites[place].y } : point) <= margin;
  const close = targets.filter(({ place }) => isClose(place));
  const distance = ({ place }) => apart(sprites[place], point);
  const best = nearest(close, distance);
  return close.filter(target => distance(target) === distance(best));
}

// The illegal attempts that would carry a piece, as targets.
function refusedTargets(piece) {
  return refusals.here().flatMap(attempt =>
    attempt.changes.filter(([old, next]) => old === piece && next !== piece).map(([, place]) => ({ attempt, place })));
}

const pieceReader = {
  instructions: "Touch or drag a piece, or choose a move.",

  tap(point, event) {
    const about = subject(point);
    if (hand.held.length) return this.tapTarget(hand.held[0], about, point, event);
    const { touched, piece, options, direct } = about;
    if (!direct && hand.isOnHint(point)) return game.take(hand.hinted);
    const wasAsking = !byId("choices").hidden;
    if (!options.length) {
      hand.release();
      if (isLabelledPiece(touched)) this.refuseStuck(touched);
      return;
    }
    const targets = piece === undefined ? [] : targetsOf(piece, options);
    // A lifted piece waits for its target even if it has only one, as the visitor will touch that next.
    const isLiftedAway = targets.length > 0 && isLifted(piece);
    const isPlain = options.length === 1 && !isLiftedAway && (direct || !isCarrying(options[0]));
    if (isPlain && !wasAsking && (about.isSwitch || !takesOthers(options[0], piece))) return game.take(options[0]);
    // The visitor chooses by touching a place if each option has one that can be told apart, and otherwise from a menu.
    const places = unique(targets.map(target => target.place));
    const isByPlace = targets.length === options.length && (isLiftedAway || places.length > 1 && places.every(isFree));
    if (isByPlace) hand.hold([piece], places.filter(isFree), "Now touch where it should go, or touch it again to let go.");
    else hand.ask(options, [piece ?? touched], event);
  },

  tapTarget(piece, about, point, event) {
    const touched = about.touched ?? about.piece;
    if (about.piece === piece && (about.direct || isLifted(piece))) return hand.release();
    const isOnOther = isLabelledPiece(touched) && gap(sprites[touched], point) === 0;
    const aimed = aimedAt(point, targetsOf(piece, changing(piece)), isOnOther ? 0 : slack() / 2);
    if (aimed.length) this.choose(aimed, piece, event);
    else this.refusePlace(piece, aimedAt(point, refusedTargets(piece), slack()));
  },

  choose(targets, piece, event, held = null) {
    const options = unique(targets.map(target => target.option));
    if (options.length === 1 && !takesOthers(options[0], piece)) game.take(options[0], { held });
    else hand.ask(options, [piece], event);
  },

  refuseStuck(piece) {
    const attempts = refusals.here().filter(({ changes }) => changes.some(([old]) => old === piece));
    hand.refuseUnmatched(refusals.explain(attempts, `${nameOf(piece)} cannot move now`));
  },

  refusePlace(piece, targets) {
    hand.refuseUnmatched(refusals.explain(targets.map(target => target.attempt), `${nameOf(piece)} cannot go there`));
  },

  grab(point) {
    const { touched, piece, options, direct } = subject(point);
    const targets = direct ? targetsOf(piece, changing(piece)) : [];
    if (targets.length) return { piece, targets, places: targets.map(target => target.place).filter(isFree) };
    if (!options.length && isLabelledPiece(touched)) return { stuck: touched };
    // A sprite that stands for every move, such as the board, is scenery.
    return direct || options.length > 0 && options.length < game.options.length ? { options } : null;
  },

  drop({ piece, targets, options, stuck, at }, point, event) {
    if (stuck !== undefined) return this.refuseStuck(stuck);
    if (piece === undefined) {
      // No piece is carried, as in a drag from jug to jug. The picture does not show such a move's direction, so ask.
      const shared = subject(point).options.filter(option => options.includes(option));
      return shared.length ? hand.ask(shared, [], event) : hand.refuseUnmatched(refusals.explain([], "no legal move changes both of those"));
    }
    const home = sprites[piece];
    const isOnward = ({ place }) => apart(sprites[place], at) < apart(home, at) || isLifted(place) && Math.abs(at.x - home.x) > home.width / 2;
    const aimed = aimedAt(at, [...targets, ...refusedTargets(piece)].filter(isOnward), slack());
    const legal = aimed.filter(target => target.option);
    if (legal.length) return this.choose(legal, piece, event, { number: piece, at });
    if (aimed.length) return this.refusePlace(piece, aimed);
    if (isLifted(piece) && Math.abs(at.x - home.x) <= home.width / 2) return hand.release(); // it was put back
    // A short swipe means the nearest place in its direction, if it stops short of that place.
    const isAhead = ({ place }) => cosine(home, at, sprites[place]) > SAME_WAY;
    const next = nearest(targets.filter(isAhead), ({ place }) => apart(home, sprites[place]));
    const isShort = next && !isLifted(piece) && apart(home, at) < apart(home, sprites[next.place]) / 2;
    if (isShort && apart(home, at) < 2 * slack()) return hand.release();
    if (isShort) return this.choose(targets.filter(({ place }) => place === next.place), piece, event, { number: piece, at });
    const blocked = nearest(refusedTargets(piece).filter(isAhead), ({ place }) => apart(at, sprites[place]));
    return this.refusePlace(piece, blocked ? [blocked] : []);
  },

  marks(option) {
    const pressed = switches()?.[game.options.indexOf(option)];
    const labelled = changed(option).filter(number => sprites[number].label);
    let pieces = labelled.length ? labelled : changed(option);
    if (pressed !== undefined) pieces = [pressed];
    const places = pieces.flatMap(piece => targetsOf(piece, [option])).map(target => target.place);
    return { pieces, places: places.every(isFree) ? places : [] };
  },
};
