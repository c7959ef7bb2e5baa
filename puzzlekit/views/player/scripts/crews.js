// The reader for a puzzle in which a vehicle takes a crew along, such as a river crossing. The visitor chooses the crew,
// and then sends it. The visitor cannot tell apart pieces that look alike, so a crew is known by its looks.
const lookOf = ({ label, fill, stroke, width, height, radius }) => JSON.stringify([label, fill, stroke, width, height, radius]);
const crewKey = pieces => pieces.map(number => lookOf(sprites[number])).sort().join();
const pieceOf = actor => [...stage.scene].find(number => sprites[number].actor === actor);

const crewReader = {
  get instructions() {
    return `Touch those who should go, and then ${nameOf(this.vehicle)} or the far side. Or drag them across.`;
  },

  get vehicle() {
    return pieceOf(game.table.gestures.vehicle);
  },

  // The sprite that the vehicle becomes, or undefined if it cannot leave.
  get destination() {
    return changing(this.vehicle).map(option => landing(option, this.vehicle)).find(place => place !== null);
  },

  crewOf(option) {
    return changed(option).filter(number => number !== this.vehicle && game.table.gestures.passengers.includes(sprites[number].actor));
  },

  isAcross(point) {
    return this.destination !== undefined && apart(point, sprites[this.destination]) < apart(point, sprites[this.vehicle]);
  },

  // The passenger at a point, or undefined.
  passengerAt(point) {
    const touched = spriteAt(point);
    return game.table.gestures.passengers.includes(sprites[touched]?.actor) ? touched : undefined;
  },

  isStranded(piece) {
    return this.isAcross(sprites[piece]);
  },

  refuseStranded(piece) {
    hand.refuse(notAllowed(`${nameOf(piece)} is not on the same side as ${nameOf(this.vehicle)}`));
  },

  gather(crew) {
    if (!crew.length) return hand.release();
    const places = this.destination === undefined ? [] : [this.destination];
    return hand.hold(crew, places, `Chosen: ${crew.map(nameOf).join(", ")}. Touch others, or ${nameOf(this.vehicle)} to go.`);
  },

  send(crew, event, held = null) {
    const key = crewKey(crew);
    const options = game.options.filter(option => option.state !== null && crewKey(this.crewOf(option)) === key);
    if (options.length === 1) return game.take(options[0], { held });
    if (options.length) return hand.ask(options, crew, event);
    const who = crew.length ? `with just ${crew.map(nameOf).join(", ")}` : "with nobody chosen";
    const attempts = refusals.here().filter(attempt => crewKey(attempt.crew.map(pieceOf).filter(number => number !== undefined)) === key);
    return hand.refuseUnmatched(refusals.explain(attempts, `no legal move goes ${who}`));
  },

  tap(point, event) {
    const piece = this.passengerAt(point);
    if (piece !== undefined && this.isStranded(piece)) return this.refuseStranded(piece);
    if (piece !== undefined) return this.gather(hand.held.includes(piece) ? hand.held.filter(other => other !== piece) : [...hand.held, piece]);
    if (hand.isOnHint(point)) return game.take(hand.hinted);
    if (spriteAt(point) === this.vehicle || (hand.held.length && this.isAcross(point))) return this.send(hand.held, event);
    return undefined;
  },

  grab(point) {
    const piece = this.passengerAt(point);
    if (piece !== undefined && this.isStranded(piece)) return { stranded: piece };
    if (piece !== undefined) return { piece, crew: unique([...hand.held, piece]) };
    return spriteAt(point) === this.vehicle ? { piece: this.vehicle, crew: hand.held } : null;
  },

  // A piece that is dropped short of the far side, as on the vehicle, joins the crew.
  drop({ piece, crew, at, stranded }, point, event) {
    if (stranded !== undefined) return this.refuseStranded(stranded);
    if (this.isAcross(point)) return this.send(crew, event, { number: piece, at });
    return this.gather(crew);
  },

  marks(option) {
    return { pieces: this.crewOf(option), places: [landing(option, this.vehicle)].filter(place => place !== null) };
  },
};
