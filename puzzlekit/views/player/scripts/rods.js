// The reader for rod puzzles: a touch picks up the top item of a rod, and the next touch is its target. Any point over a
// rod counts for it. rods.py describes the data.
const rodReader = {
  instructions: "Touch a piece and then its target, drag it, or choose a move.",

  get rods() {
    return game.table.rods;
  },

  rodAt({ x }) {
    return Math.max(0, Math.min(this.rods.names.length - 1, Math.round(x / this.rods.spacing)));
  },

  isItem(number) {
    return number in this.rods.kinds;
  },

  // The items on a rod, from the top down.
  pile(rod) {
    const items = [...stage.scene].filter(number => this.isItem(number) && this.rodAt(sprites[number]) === rod);
    return items.sort((a, b) => sprites[a].y - sprites[b].y);
  },

  // The sprite that the moved item becomes. It may look different, if the move turns it over.
  arrival(option) {
    return option.changes.map(([, next]) => next).find(next => next !== null && this.isItem(next));
  },

  nameOf(item) {
    return this.rods.items[this.rods.kinds[item]];
  },

  // The top item that a touch picks up, or else the `reason` why it picks up none.
  pick(point) {
    const rod = this.rodAt(point);
    const [top, ...buried] = this.pile(rod);
    if (top === undefined) return { reason: this.rods.areAlike ? null : notAllowed(`${this.rods.names[rod]} is empty`) };
    const touched = buried.find(number => gap(sprites[number], point) === 0);
    if (touched === undefined) return { piece: top, places: changing(top).map(option => this.arrival(option)) };
    return { reason: notAllowed(`only a top piece can move, and ${this.nameOf(touched)} is under ${this.nameOf(top)}`) };
  },

  tap(point) {
    if (hand.held.length) return this.send(hand.held[0], this.rodAt(point));
    if (hand.isOnHint(point)) return game.take(hand.hinted);
    const { piece, places, reason } = this.pick(point);
    hand.release();
    if (piece !== undefined) hand.hold([piece], places, "Now touch where it should go, or touch it again to put it down.");
    else if (reason) hand.refuse(reason);
  },

  send(piece, target, held = null) {
    const source = this.rodAt(sprites[piece]);
    if (target === source) return hand.release();
    // Where empty places all look the same, any of them stands for the one that the rules give the item.
    const isBare = rod => this.rods.areAlike && !this.pile(rod).length;
    const goingTo = isWanted => changing(piece).find(option => isWanted(this.rodAt(sprites[this.arrival(option)])));
    const option = goingTo(rod => rod === target) ?? (isBare(target) ? goingTo(isBare) : undefined);
    if (option) return game.take(option, { held });
    if (isBare(target) && this.pile(source).length === 1) return hand.refuse(notAllowed(`${this.nameOf(piece)} already stands alone`));
    const pile = this.pile(target);
    const isFull = pile.length >= (this.rods.rooms[target] ?? Infinity);
    const situation = [this.rods.kinds[piece], source, target, this.rods.kinds[pile[0]] ?? -1, Number(isFull)];
    const reason = this.rods.reasons[situation.join(",")];
    if (reason) return hand.refuse(notAllowed(reason));
    return hand.refuseUnmatched(refusals.explain([], `${this.nameOf(piece)} cannot go to ${this.rods.names[target]} now`));
  },

  // A drag scrolls the page unless it begins on an item.
  grab(point) {
    return this.pile(this.rodAt(point)).some(number => gap(sprites[number], point) <= slack()) ? this.pick(point) : null;
  },

  drop({ piece, at, reason }) {
    if (piece === undefined) hand.refuse(reason);
    else this.send(piece, this.rodAt(at), { number: piece, at });
  },

  marks(option) {
    return { pieces: changed(option).filter(number => this.isItem(number)), places: [this.arrival(option)] };
  },
};
