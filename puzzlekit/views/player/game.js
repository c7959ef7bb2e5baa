// Lets the visitor make the moves. It follows a table of every state and move, whose keys game.py describes.
// An option is a legal move: its label, its cost, whether it is optimal (`best`), the next state, and the sprites that change.
const moves = count => `${numeral(count)} move${count === 1 ? "" : "s"}`;
// Twelve digits hide the rounding of sums such as 0.1 + 0.2.
const amount = cost => Number.isInteger(cost) ? numeral(cost) : String(Number(cost.toPrecision(12)));
const isPainted = sprite => Boolean(sprite.fill || sprite.stroke);
const GOAL_COLUMN = 260, GOAL_MARGINS = 32; // pixels, where the goal stands beside the board

const game = {
  table: null,
  goal: null, // the Stage that shows the goal
  path: [], // the options taken
  options: [], // the options in the current state

  async load() {
    const packed = Uint8Array.from(atob(data.game), letter => letter.charCodeAt(0));
    this.table = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    if (this.table.goal) this.showGoal(this.table.goal, this.table.goals.length);
  },

  showGoal({ scene, texts }, count) {
    const shapes = scene.map(number => sprites[number]);
    const isGrid = shapes.length > 0 && shapes.every(sprite => sprite.mono);
    if (isGrid || shapes.some(isPainted)) {
      this.goal = new Stage(byId("goal-stage"), boxAround(scene), shapes);
      this.goal.largestScale /= 2; // so that the goal is not taken for the board
      this.goal.scene = new Set(scene);
    }
    byId("goal-stage").parentNode.hidden = !this.goal; // a picture of prose would only repeat the text
    const listed = texts.join("").length > 120 ? texts.slice(0, 1) : texts;
    if (count > 1) byId("goal-title").textContent = `Goal: any of ${numeral(count)} states${count > listed.length ? ", such as" : ""}`;
    byId("goal-texts").append(...listed.map(text => Object.assign(html("p", text), { className: text.includes("\n") ? "grid" : "" })));
    byId("goal-texts").firstChild.hidden = isGrid; // the picture is that text, with its columns kept
  },

  // Puts the goal beside the board if both are then legible, and otherwise above it.
  arrangeGoal(width, height) {
    const column = Math.max(this.goal?.leastWidth ?? 0, GOAL_COLUMN) + GOAL_MARGINS;
    const isBeside = column + Math.max(column, stage.leastWidth) <= width;
    byId("pictures").classList.toggle("beside", isBeside);
    if (!this.goal) return;
    if (isBeside) this.goal.fit(GOAL_COLUMN, height / 4, width);
    else this.goal.fit(width / 2, Math.min(130, height / 7), width - 2);
    const [moved] = without(this.goal.scene, new Set(data.opening));
    if (moved !== undefined) this.goal.reveal(sprites[moved]);
  },

  get here() {
    return this.path.at(-1)?.state ?? 0;
  },

  get solved() {
    return this.table?.goals.includes(this.here);
  },

  scene(state) {
    const scene = new Set(data.opening);
    for (const number of this.table.scenes[state]) {
      if (scene.has(number)) scene.delete(number);
      else scene.add(number);
    }
    return scene;
  },

  // Shows the state that `path` leads to. `held` is as for Stage.show.
  go(path, glides = true, held = null) {
    this.path = path;
    const { here, table } = this;
    const exits = table.exits[here];
    const scene = this.scene(here);
    this.options = [];
    for (let at = 0; at < exits.length; at += 2) {
      const [label, cost, best] = table.labels[exits[at]];
      const state = here + exits[at + 1];
      this.options.push({ label, cost, best, state, changes: pairs(scene, this.scene(state)) });
    }
    stage.show(scene, glides ? Math.min(450, data.milliseconds) : 0, held);
    [byId("caption").textContent, byId("score").textContent] = this.progress();
    byId("options").replaceChildren(...this.options.map(option => this.button(option)));
    byId("undo").disabled = !path.length;
    byId("hint").disabled = table.hints[here] === null;
    hand.release();
  },

  // The caption, and the line under it.
  progress() {
    const { here, table, path } = this;
    const left = table.distances[here];
    const minimum = table.distances[0];
    const spent = path.reduce((sum, option) => sum + option.cost, 0);
    const unit = data.metric === "moves" || data.metric === "cost" ? "" : ` (${data.metric})`;
    const cost = data.costs ? `, costing ${amount(spent)}${unit}` : "";
    const best = minimum === null ? "" : `The best is ${amount(minimum)}${data.costs ? "" : unit}.`;
    if (this.solved) {
      // Python has judged each move by exact sums, which the rounded totals here could not do.
      let verdict = best;
      if (path.every(option => option.best)) verdict = "That is the best possible.";
      else if (amount(spent) === amount(minimum)) verdict = "The best is a little less.";
      return [`\u2713 Solved in ${moves(path.length)}${cost}.`, verdict];
    }
    let away;
    if (left === null) away = "The goal cannot be reached from here.";
    else if (data.costs) away = `Reaching the goal costs ${amount(left)} more.`;
    else away = `The goal is ${unit ? amount(left) + unit : moves(left)} away.`;
    return [away, `${moves(path.length)} made${cost}. ${best}`];
  },

  button(option) {
    const button = html("button", option.label);
    if (data.costs) button.append(" ", html("small", `costs ${amount(option.cost)}`));
    button.onclick = event => {
      this.take(option);
      const byKeyboard = event.detail === 0; // the button is gone, so the focus needs a new place
      if (byKeyboard) (byId("options").firstChild ?? byId("undo")).focus({ preventScroll: true });
    };
    return button;
  },

  take(option, held = null) {
    this.go([...this.path, option], true, held);
  },

  hint() {
    const index = this.table.hints[this.here];
    const button = byId("options").children[index];
    hand.suggest(this.options[index]);
    button.classList.add("hinted");
    button.focus({ preventScroll: true });
  },
};

byId("mode").hidden = !data.game;
byId("mode").onclick = async () => {
  const entering = byId("playing").hidden;
  film.pause();
  if (entering) await (game.loading ??= game.load());
  byId("playing").hidden = !entering;
  byId("goal").hidden = !(entering && game.table.goal);
  byId("watching").hidden = entering;
  byId("failure").hidden = true;
  // The summary describes the film. It stays in the game only if it says why there is no solution.
  byId("summary").hidden = entering && game.table.distances[0] !== null;
  byId("mode").textContent = entering ? "Watch" : "Play it yourself";
  hand.release();
  arrange();
  if (entering) game.go(game.path, false);
  else film.go(film.step);
};
byId("hint").onclick = () => game.hint();
byId("undo").onclick = () => game.go(game.path.slice(0, -1));
byId("restart").onclick = () => game.go([], false);
