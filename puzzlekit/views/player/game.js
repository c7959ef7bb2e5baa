// Lets the visitor make the moves, on a table of every state that Python has worked out.
const moves = count => `${numeral(count)} move${count === 1 ? "" : "s"}`;
// Twelve digits hide the rounding of sums such as 0.1 + 0.2.
const amount = cost => Number.isInteger(cost) ? numeral(cost) : String(Number(cost.toPrecision(12)));
const isPainted = sprite => Boolean(sprite.fill || sprite.stroke);

const game = {
  table: null,
  goal: null, // its stage
  path: [], // the options taken
  options: [], // the legal moves here

  async load() {
    const packed = Uint8Array.from(atob(data.game), letter => letter.charCodeAt(0));
    this.table = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    if (this.table.goal) this.showGoal(this.table.goal, this.table.goals.length);
  },

  showGoal({ scene, texts }, count) {
    const cast = scene.map(number => sprites[number]);
    if (cast.some(isPainted)) {
      this.goal = new Stage(byId("goal-stage"), boxAround(scene), cast);
      this.goal.scene = new Set(scene);
    }
    byId("goal-stage").parentNode.hidden = !this.goal; // a picture of text would only repeat it
    const listed = texts.join("").length > 120 ? texts.slice(0, 1) : texts;
    if (count > 1) byId("goal-title").textContent = `Goal: any of ${numeral(count)} states${count > listed.length ? ", such as" : ""}`;
    byId("goal-texts").append(...listed.map(text => Object.assign(html("p", text), { className: text.includes("\n") ? "grid" : "" })));
  },

  get here() {
    return this.path.at(-1)?.state ?? 0;
  },

  scene(state) {
    const scene = new Set(data.opening);
    for (const number of this.table.scenes[state]) scene.delete(number) || scene.add(number);
    return scene;
  },

  go(path, glides = true, held = null) {
    this.path = path;
    const { here, table } = this, exits = table.exits[here], scene = this.scene(here);
    this.options = [];
    for (let at = 0; at < exits.length; at += 2) {
      const [label, cost, best] = table.labels[exits[at]], state = here + exits[at + 1];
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
    const { here, table, path } = this, left = table.distances[here], minimum = table.distances[0];
    const spent = path.reduce((sum, option) => sum + option.cost, 0), solved = table.goals.includes(here);
    const unit = data.metric === "moves" || data.metric === "cost" ? "" : ` (${data.metric})`;
    const cost = data.costs ? `Cost${unit}: ${amount(spent)}${solved ? "" : " so far"}. ` : "";
    const best = minimum === null ? "" : `The best is ${amount(minimum)}${data.costs ? "" : unit}.`;
    if (solved) {
      // Python has judged each move by exact sums, which the rounded totals here could not do.
      const verdict = path.every(option => option.best) ? "That is the best possible."
        : amount(spent) === amount(minimum) ? "The best is a little less." : best;
      return [`\u2713 Solved in ${moves(path.length)}.`, cost + verdict];
    }
    if (left === null) return [`${moves(path.length)} made. The goal cannot be reached from here.`, cost + best];
    const away = data.costs ? `Reaching the goal costs ${amount(left)} more.` : `The goal is ${unit ? amount(left) + unit : moves(left)} away.`;
    return [`${moves(path.length)} made. ${away}`, cost + best];
  },

  button(option) {
    const button = html("button", option.label);
    if (data.costs) button.append(" ", html("small", `costs ${amount(option.cost)}`));
    button.onclick = event => {
      this.take(option);
      if (!event.detail) (byId("options").firstChild ?? byId("undo")).focus({ preventScroll: true }); // by keyboard
    };
    return button;
  },

  take(option, held = null) {
    this.go([...this.path, option], true, held);
  },

  hint() {
    const index = this.table.hints[this.here], button = byId("options").children[index];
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
  byId("mode").textContent = entering ? "Watch" : "Play it yourself";
  hand.release();
  arrange();
  entering ? game.go(game.path, false) : film.go(film.step);
};
byId("hint").onclick = () => game.hint();
byId("undo").onclick = () => game.go(game.path.slice(0, -1));
byId("restart").onclick = () => game.go([], false);
