// Plays the film.
const total = data.steps.length, wasted = new Set(data.wasted);
const KEY_EVERY = 256; // steps between whole scenes, so that a jump costs little
const GLIDING = 0.85; // the share of a move's time; the rest is a pause
const numeral = number => number.toLocaleString("en");

function stepped(scene, step) {
  const [gone, come] = data.kinds[data.steps[step]];
  for (const number of gone) scene.delete(number);
  for (const number of come) scene.add(number);
}

const keyScenes = [];
for (let step = 0, scene = new Set(data.opening); step <= total; step++) {
  if (step % KEY_EVERY === 0) keyScenes.push([...scene]);
  if (step < total) stepped(scene, step);
}

const film = {
  step: 0,
  timer: null,
  pace: () => data.milliseconds / byId("speed").value,

  go(wanted, glides = false) {
    const step = Math.max(0, Math.min(total, wanted)), scene = new Set(keyScenes[Math.floor(step / KEY_EVERY)]);
    for (let at = step - step % KEY_EVERY; at < step; at++) stepped(scene, at);
    stage.show(scene, glides && Math.abs(step - this.step) === 1 ? GLIDING * this.pace() : 0);
    this.step = step;
    const number = data.skipped + step, end = step === total;
    let caption = number ? `After move ${numeral(number)}` : "Start";
    if (step) caption = `${numeral(number)}. ${data.kinds[data.steps[step - 1]][2]}${wasted.has(number) ? " (wasted)" : ""}`;
    byId("caption").textContent = caption + (end && data.solved ? " \u2713 solved" : "");
    byId("count").textContent = `${numeral(number)} / ${numeral(data.skipped + total)}`;
    byId("failure").hidden = !(end && data.failure);
    byId("scrubber").value = step;
    byId("scrubber").setAttribute("aria-valuetext", caption);
    if (end) this.pause();
  },

  play() {
    if (this.step === total) this.go(0);
    if (!total) return;
    let due = performance.now();
    const tick = () => {
      // At high speeds one tick covers many moves. After a hidden tab's long sleep, it does not catch up.
      const late = Math.min(performance.now() - due, 100), moves = 1 + Math.max(0, Math.floor(late / this.pace()));
      due = performance.now() - late + moves * this.pace();
      this.timer = setTimeout(tick, Math.max(16, due - performance.now()));
      this.go(this.step + moves, true);
    };
    this.mark("Pause", "off");
    tick();
  },

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.mark("Play", "polite");
  },

  mark(action, announcing) {
    byId("play").textContent = action;
    byId("caption").setAttribute("aria-live", announcing);
  },

  jump(step, glides = false) {
    this.pause();
    this.go(step, glides);
  },
};

// Gives the picture what the window has left, once the goal and the controls are in view.
function arrange() {
  const playing = !byId("playing").hidden, height = document.documentElement.clientHeight;
  if (!byId("goal").hidden) game.arrangeGoal(byId("pictures").clientWidth, height);
  const width = byId("board").clientWidth, left = height - byId("board").offsetTop - (playing ? 250 : 170);
  const overflows = stage.fit(width, Math.max(170, Math.min(620, left)), width);
  byId("zoom").hidden = !overflows;
}

byId("zoom").onclick = () => {
  stage.whole = !stage.whole;
  byId("zoom").textContent = stage.whole ? "Enlarge to read the labels" : "Show the whole picture";
  arrange();
};

function faster(by) {
  const speed = byId("speed");
  speed.selectedIndex = Math.max(0, Math.min(speed.length - 1, speed.selectedIndex + by));
}

const controls = {
  first: () => film.jump(0),
  back: () => film.jump(film.step - 1, true),
  play: () => film.timer === null ? film.play() : film.pause(),
  forward: () => film.jump(film.step + 1, true),
  last: () => film.jump(total),
};
const keys = {
  " ": controls.play, ArrowLeft: controls.back, ArrowRight: controls.forward, Home: controls.first, End: controls.last,
  "+": () => faster(1), "=": () => faster(1), "-": () => faster(-1),
};
// A focused control keeps the keys that work it.
const worksControl = ({ key, target }) => key === " " ? target.matches("button, select") : key.length > 1 && target.matches("select");
const isOurs = event => keys[event.key] && !byId("watching").hidden && !(event.ctrlKey || event.altKey || event.metaKey)
  && !worksControl(event);

for (const id in controls) byId(id).onclick = controls[id];
addEventListener("keydown", event => {
  if (!isOurs(event)) return;
  event.preventDefault();
  keys[event.key]();
});
byId("scrubber").max = total;
byId("scrubber").oninput = event => film.jump(Number(event.target.value));
byId("failure").textContent = data.failure ?? "";
for (const at of new Set(data.wasted.map(number => (100 * (number - data.skipped) / total).toFixed(1)))) {
  byId("marks").append(svg("line", { class: "wasted", x1: `${at}%`, x2: `${at}%`, y1: 0, y2: 12 }));
}
if (data.failure) byId("marks").appendChild(svg("text", { x: "100%", y: 11 })).textContent = "\u2715";
byId("rules").hidden = !data.rules.length;
byId("rules").lastChild.append(...data.rules.map(rule => html("li", rule)));
addEventListener("resize", arrange);
arrange();
film.go(0);
