// The two kinds of world. Each has a `start`, a `scale` by which its costs are multiplied, its moves' `labels`, and:
//
// - `scene(state)` and `isGoal(state)`.
// - `options(state)`: the legal moves. Each has a `label`, a `cost`, and the next `state`, which is null if that is
//   beyond the page. `best` says whether the move begins a cheapest solution, and is null if that is not known.
// - `guide(state)`: the `distance` to a goal, which is null at a dead end. Unless it `isExact`, it is only the cost of
//   some solution. `leads(option, index)` says whether an option begins that solution. Undefined if nothing is known.

// States are numbers. listing.py describes the data.
class ListedWorld {
  start = 0;
  scale = 1;

  constructor(table) {
    this.table = table;
    this.labels = unique(table.labels.map(([label]) => label));
    this.goals = new Set(table.goals);
    this.exact = table.guide?.exact && new Set(table.guide.exact);
  }

  scene(state) {
    const scene = new Set(this.table.opening);
    for (const number of this.table.scenes[state]) {
      if (scene.has(number)) scene.delete(number);
      else scene.add(number);
    }
    return scene;
  }

  isGoal(state) {
    return this.goals.has(state);
  }

  options(state) {
    return inPairs(this.table.exits[state]).map(([index, step]) => {
      const [label, cost, best] = this.table.labels[index];
      return { label, cost, best, state: step === null ? null : state + step };
    });
  }

  guide(state) {
    const { guide } = this.table;
    const isExact = !this.exact || this.exact.has(state);
    if (!guide || (guide.distances[state] === null && !isExact)) return undefined;
    return { distance: guide.distances[state], isExact, leads: (_, index) => index === guide.hints[state] };
  }
}

// A state is a code, held as a text with a letter for each variable so that it can be a key. applied_rules.py describes
// the data.
const textOf = code => String.fromCharCode.apply(null, code);

function fire(effects, state) {
  const code = new Array(state.length);
  for (let variable = 0; variable < code.length; variable++) code[variable] = state.charCodeAt(variable);
  for (const [target, source, table] of effects) code[target] = table[source < 0 ? 0 : state.charCodeAt(source)];
  return textOf(code);
}

class RuleSetWorld {
  places = new Map(); // each state's index in the arrays of the distance tree
  tree = { states: [], distances: [], parents: [] };
  onSolution = new Map(); // for each state of the known solution, the cost from there and the next state

  constructor(table) {
    this.table = table;
    this.labels = table.labels;
    this.scale = table.scale;
    this.start = textOf(table.start);
    this.rules = table.rules.map(([guard, effects, cost, labels]) => ({ guard, effects, cost, labels }));
    if (!table.guide) return;
    this.growTree(table.guide);
    this.followSolution(table.guide.solution.map(number => this.rules[number]));
  }

  growTree({ goals, steps, parents, stepNumbers }) {
    const add = (state, distance, parent) => {
      this.places.set(state, this.tree.states.length);
      this.tree.states.push(state);
      this.tree.distances.push(distance);
      this.tree.parents.push(parent);
    };
    for (const goal of goals) add(textOf(goal), 0, -1);
    let parent = 0;
    parents.forEach((difference, index) => {
      parent += difference;
      const [effects, cost] = steps[stepNumbers[index]];
      add(fire(effects, this.tree.states[parent]), this.tree.distances[parent] + cost, parent);
    });
  }

  // A state that the solution passes twice keeps its later entry, so that hints leave the loop out.
  followSolution(rules) {
    let state = this.start;
    let distance = rules.reduce((sum, rule) => sum + rule.cost, 0);
    for (const rule of rules) {
      const next = fire(rule.effects, state);
      this.onSolution.set(state, { distance, next });
      state = next;
      distance -= rule.cost;
    }
  }

  holds(guard, state, masks = this.table.masks) {
    for (let at = 0; at < guard.length; at += 2) {
      if (masks[guard[at + 1]][state.charCodeAt(guard[at])] !== "1") return false;
    }
    return true;
  }

  keysThatApply(cases, state, masks) {
    return cases.filter(([, guards]) => guards.some(guard => this.holds(guard, state, masks))).map(([key]) => key);
  }

  // As `CodeSampler.features` in code_samples.py.
  features(state) {
    if (!this.table.hasHeights) return state;
    const heights = [];
    const values = [];
    for (let item = state.length - 1; item >= 0; item--) {
      const rod = state.charCodeAt(item);
      heights[rod] ??= 0;
      values[item] = rod * state.length + heights[rod]++;
    }
    return textOf(values);
  }

  scene(state) {
    return new Set(this.keysThatApply(this.table.sprites, this.features(state)));
  }

  isGoal(state) {
    return this.table.goals.some(goal => this.holds(goal, state));
  }

  options(state) {
    const options = new Map(); // by label and next state, as several rules may make one move
    for (const { effects, cost, labels } of this.rules.filter(rule => this.holds(rule.guard, state))) {
      const next = fire(effects, state);
      const names = this.keysThatApply(labels, state).map(index => this.labels[index]);
      for (const label of names.length ? names : ["another move"]) {
        const key = next + label;
        if (options.get(key)?.cost <= cost) continue;
        const isDrawable = this.holds(this.table.drawable, this.features(next));
        options.set(key, { label, cost, best: this.isBest(state, next, cost), state: isDrawable ? next : null });
      }
    }
    return [...options.values()];
  }

  isBest(state, next, cost) {
    const [here, there] = [this.guide(state), this.guide(next)];
    if (!here?.isExact || !there?.isExact) return null;
    return there.distance !== null && here.distance === cost + there.distance;
  }

  guide(state) {
    if (!this.table.guide) return undefined;
    const towards = next => option => option.state === next;
    if (this.isGoal(state)) return { distance: 0, isExact: true, leads: () => false };
    const entry = this.onSolution.get(state);
    if (entry && this.table.guide.isOptimal) return { distance: entry.distance, isExact: true, leads: towards(entry.next) };
    if (this.places.has(state)) {
      const { states, distances, parents } = this.tree;
      const place = this.places.get(state);
      return { distance: distances[place], isExact: this.table.guide.hasAllGoals, leads: towards(states[parents[place]]) };
    }
    if (this.table.guide.isComplete) return { distance: null, isExact: true, leads: () => false };
    return entry && { distance: entry.distance, isExact: false, leads: towards(entry.next) };
  }
}
