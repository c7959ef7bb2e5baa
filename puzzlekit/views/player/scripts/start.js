// Switches between watching and playing, and opens the page where the visitor left it.
async function setMode(playing) {
  film.pause();
  if (playing) await (game.loading ??= game.load());
  byId("playing").hidden = !playing;
  byId("goal").hidden = !(playing && game.table.goal);
  byId("watching").hidden = playing || !data.showsHints;
  byId("mode").textContent = playing ? "Watch" : "Play it yourself";
  // The summary describes the film. It stays in the game only if it says why there is no solution.
  byId("summary").hidden = playing && !game.table.isUnsolvable;
  if (game.table) hand.release();
  memory.write({ playing });
  arrange();
  if (playing) game.go(game.path, { glides: false });
  else film.go(film.step);
}

byId("mode").hidden = !data.game || !data.showsHints;
byId("mode").onclick = () => setMode(!isPlaying());
byId("hint").hidden = !data.showsHints;
byId("hint").onclick = () => game.hint();
byId("undo").onclick = () => game.go(game.path.slice(0, -1));
byId("restart").onclick = () => game.go([], { glides: false });
byId("note").hidden = !data.note;
byId("note").textContent = data.note ?? "";
byId("rules").hidden = !data.rules.length;
byId("rules").lastChild.append(...data.rules.map(rule => Object.assign(html("li", rule), { className: rule.includes("\n") ? "legend" : "" })));
addEventListener("resize", arrange);
addEventListener("pagehide", () => memory.write({ step: film.step }));

// A page that hides something is meant to be played, so it opens on the game.
const { step = 0, playing = !data.showsHints || !data.showsDistance } = memory.read();
film.step = step;
setMode(false);
if (playing && data.game) setMode(true);
