// Plays the film, and lays out the page. A step is one move of the film; the film may begin in the middle of a solution.
const total = data.steps.length;
const wasted = new Set(data.wasted); // the numbers of the moves that bring the goal no nearer
const KEY_EVERY = 256; // steps between stored scenes, so that a jump replays few steps
const GLIDING = 0.85; // the share of a move's time in which pieces move; the rest is a pause
const numeral = number => number.toLocaleString("en");

function applyStep(scene, step) {
  const [removed, added] = data.kinds[data.steps[step]];
  for (const number of removed) scene.delete(number);
  for (const number of added) scene.add(number);
}

const keyScenes = [];
for (let step = 0, scene = new Set(data.opening); step <= total; step++) {
  if (step % KEY_EVERY === 0) keyScenes.push([...scene]);
  if (step < total) applyStep(scene, step);
}

const film = {
  step: 0,
  timer: null,
  pace: () => data.milliseconds / byId("speed").value, // milliseconds for a move

  go(wanted, glides = false) {
    const step = Math.max(0, Math.min(total, wanted));
    const scene = new Set(keyScenes[Math.floor(step / KEY_EVERY)]);
    for (let at = step - step % KEY_EVERY; at < step; at++) applyStep(scene, at);
    stage.show(scene, glides && Math.abs(step - this.step) === 1 ? GLIDING * this.pace() : 0);
    this.step = step;
    const number = data.skipped + step;
    const end = step === total;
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
      const late = Math.min(performance.now() - due, 100);
      const moves = 1 + Math.max(0, Math.floor(late / this.pace()));
      due = performance.now() - late + moves * this.pace();
      this.timer = setTimeout(tick, Math.max(16, due - performance.now()));
      this.go(this.step + moves, true);
    };
    this.showPlayState("Pause", "off");
    tick();
  },

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.showPlayState("Play", "polite");
  },

  // A screen reader announces captions only while the film is paused.
  showPlayState(action, ariaLive) {
    byId("play").textContent = action;
    byId("caption").setAttribute("aria-live", ariaLive);
  },

  jump(step, glides = false) {
    this.pause();
    this.go(step, glides);
  },
};

// Gives the picture what the window has left, once the goal and the controls are in view.
function arrange() {
  const playing = !byId("playing").hidden;
  const height = document.documentElement.clientHeight;
  stage.box = playing ? data.box : data.filmBox;
  if (!byId("goal").hidden) goalPanel.arrange(byId("pictures").clientWidth, height);
  const width = byId("board").clientWidth;
  const controlsHeight = playing ? 270 : 180 + (data.failure ? 60 : 0); // pixels below the picture
  const heightLeft = height - byId("board").offsetTop - controlsHeight;
  const overflows = stage.fit(width, Math.max(170, Math.min(620, heightLeft)), width);
  byId("zoom").hidden = !overflows;
}

byId("zoom").onclick = () => {
  stage.whole = !stage.whole;
  byId("zoom").textContent = stage.whole ? "Enlarge to read the labels" : "Show the whole picture";
  arrange();
};

function changeSpeed(by) {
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
  "+": () => changeSpeed(1), "=": () => changeSpeed(1), "-": () => changeSpeed(-1),
};
// Whether the key operates the focused control: space for a button or a menu, and named keys such as Home for a menu.
function worksControl({ key, target }) {
  if (key === " ") return target.matches("button, select");
  return key.length > 1 && target.matches("select");
}
const isShortcut = event => keys[event.key] && !byId("watching").hidden && !(event.ctrlKey || event.altKey || event.metaKey)
  && !worksControl(event);

for (const id in controls) byId(id).onclick = controls[id];
addEventListener("keydown", event => {
  if (!isShortcut(event)) return;
  event.preventDefault();
  keys[event.key]();
});
byId("scrubber").max = total;
byId("scrubber").oninput = event => film.jump(Number(event.target.value));
byId("failure").textContent = data.failure ?? "";
// The timeline gets at most one mark for each tenth of a percent.
for (const at of new Set(data.wasted.map(number => (100 * (number - data.skipped) / total).toFixed(1)))) {
  byId("marks").append(svg("line", { class: "wasted", x1: `${at}%`, x2: `${at}%`, y1: 0, y2: 12 }));
}
if (data.failure) byId("marks").appendChild(svg("text", { x: "100%", y: 11 })).textContent = "\u2715";
// The count is as wide as it will ever be, as the buttons beside it would otherwise shift.
byId("count").style.minWidth = `${2 * numeral(data.skipped + total).length + 2}ch`;
