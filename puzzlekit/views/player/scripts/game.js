// The game: the moves made so far, what is known of the way to the goal, and the hints. game.py describes the data.
// Here an option also has `changes`, the pairs of sprites that it exchanges.
const moves = count => `${numeral(count)} move${count === 1 ? "" : "s"}`;
const isOnBoard = number => !data.statusYs.includes(sprites[number].y); // and not in a status line of a text
const BEYOND = "That move is legal, but it leads beyond the states that this page holds.";

// A cost in the puzzle's own unit. Twelve digits hide the rounding of sums such as 0.1 + 0.2.
function amount(scaled) {
  const cost = scaled / game.world.scale;
  return Number.isInteger(cost) ? numeral(cost) : String(Number(cost.toPrecision(12)));
}

// A distance: a number of moves, or a cost with its unit.
function measure(scaled) {
  if (!data.costs) return moves(scaled);
  if (data.metric === "cost") return amount(scaled);
  return amount(scaled) === "1" ? `1 (${data.metric})` : `${amount(scaled)} ${data.metric}`;
}

const game = {
  table: null,
  world: null,
  path: [], // the options taken
  options: [], // the options in the present state

  async load() {
    const packed = Uint8Array.from(atob(data.game), letter => letter.charCodeAt(0));
    const table = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    this.table = table;
    this.world = table.world.rules ? new RuleSetWorld(table.world) : new ListedWorld(table.world);
    refusals.table = table.refusals;
    moveButtons.setUp(this.world.labels, table.gestures);
    if (table.goal) goalPanel.show(table.goal);
    for (const index of memory.read().path ?? []) this.path.push({ ...this.world.options(this.here)[index], index });
  },

  get here() {
    return this.path.length ? this.path.at(-1).state : this.world.start;
  },

  get solved() {
    return this.world.isGoal(this.here);
  },

  guide(state) {
    return this.table.isUnsolvable ? { distance: null, isExact: true } : this.world.guide(state);
  },

  // Shows the state that `path` leads to. `held` is as for Stage.show, and `pressed` as for moveButtons.show.
  go(path, { glides = true, held = null, pressed } = {}) {
    this.path = path;
    const { here, world } = this;
    const scene = world.scene(here);
    const options = world.options(here);
    this.options = options.map((option, index) => {
      // Rules may give several moves one label. The later ones are numbered, so that each has a button.
      const earlier = options.slice(0, index).filter(other => other.label === option.label).length;
      const label = earlier ? `${option.label} #${earlier + 1}` : option.label;
      const changes = option.state === null ? [] : pairs(scene, world.scene(option.state));
      return { ...option, label, index, changes: changes.filter(([old, next]) => isOnBoard(old ?? next)) };
    });
    stage.show(scene, glides ? Math.min(450, data.milliseconds) : 0, held);
    byId("caption").textContent = this.caption();
    byId("score").textContent = this.solved ? this.verdict() : this.score();
    moveButtons.show(this.options, pressed);
    byId("undo").disabled = !path.length;
    byId("hint").disabled = !data.showsHints || !this.nextHint();
    memory.write({ path: path.map(option => option.index) });
    hand.release();
  },

  take(option, how) {
    if (option.state === null) hand.release(BEYOND);
    else this.go([...this.path, option], how);
  },

  get spent() {
    return this.path.reduce((sum, option) => sum + option.cost, 0);
  },

  get costSoFar() {
    return data.costs ? `, costing ${measure(this.spent)}` : "";
  },

  caption() {
    if (this.solved) return `\u2713 Solved in ${moves(this.path.length)}${this.costSoFar}.`;
    if (!data.showsDistance) return this.path.length ? `${numeral(this.path.length)}. ${this.path.at(-1).label}` : "Start";
    const guide = this.guide(this.here);
    if (!guide) return "The distance to the goal is not known.";
    if (guide.distance === null) return "The goal cannot be reached from here.";
    if (!guide.isExact) return `The distance is not known, but it is at most ${measure(guide.distance)}.`;
    return data.costs ? `Reaching the goal costs another ${measure(guide.distance)}.` : `The goal is ${moves(guide.distance)} away.`;
  },

  // A sentence on the best solution from the start, or the empty string.
  record() {
    const { distance = null, isExact } = this.guide(this.world.start) ?? {};
    if (distance === null || !data.showsDistance) return "";
    return `${isExact ? "The best is" : "The best known is"} ${data.costs ? measure(distance) : numeral(distance)}.`;
  },

  score() {
    return `${moves(this.path.length)} made${this.costSoFar}. ${this.record()}`.trim();
  },

  // Python has judged moves by exact sums. The totals here are trusted only if they are whole and small.
  verdict() {
    const { path, spent } = this;
    const minimum = this.guide(this.world.start);
    if (!data.showsDistance || !minimum?.isExact) return this.record();
    const hasWaste = path.some(option => option.best === false);
    const isSumExact = [spent, ...path.map(option => option.cost)].every(Number.isSafeInteger);
    if (path.every(option => option.best) || (!hasWaste && isSumExact && spent === minimum.distance)) return "That is the best possible.";
    // Totals that differ may still round to the same text.
    return hasWaste && amount(spent) === amount(minimum.distance) ? "The best is a little less." : this.record();
  },

  // What a hint would say: an `option`, which may only lead `back` to a known solution, or to `undo`. Null if nothing.
  nextHint() {
    if (this.solved) return null;
    const leadsToGoal = state => (this.guide(state)?.distance ?? null) !== null;
    if (leadsToGoal(this.here)) {
      const [option] = this.options.filter(this.guide(this.here).leads).sort((a, b) => a.cost - b.cost);
      return option?.state === null || !option ? null : { option };
    }
    const total = option => option.cost + this.guide(option.state).distance;
    const [onward] = this.options.filter(({ state }) => state !== null && leadsToGoal(state)).sort((a, b) => total(a) - total(b));
    if (onward) return { option: onward, back: true };
    const states = [this.world.start, ...this.path.map(option => option.state)];
    const lastKnown = states.findLastIndex(leadsToGoal);
    if (lastKnown < 0) return null;
    const option = this.wayBack(states.slice(lastKnown));
    return option ? { option, back: true } : { undo: true };
  },

  // The first move of a shortest way from here to the first of these states, through the others. Undefined if none.
  wayBack(states) {
    const allowed = new Set(states);
    const firstMoves = new Map([[this.here, undefined]]);
    for (const [state, first] of firstMoves) { // a Map's loop also visits what is added to it
      if (state === states[0]) return first;
      for (const option of state === this.here ? this.options : this.world.options(state)) {
        if (allowed.has(option.state) && !firstMoves.has(option.state)) firstMoves.set(option.state, first ?? option);
      }
    }
    return undefined;
  },

  hint() {
    const { option, back, undo } = this.nextHint();
    if (undo) hand.release("Hint: undo your last move.");
    else hand.suggest(option, back ? `Hint, back to a known solution: ${option.label}` : `Hint: ${option.label}`);
    const button = undo ? byId("undo") : moveButtons.of(option);
    button.classList.add("hinted");
    button.focus({ preventScroll: true });
  },
};
