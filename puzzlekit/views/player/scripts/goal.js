// Shows the goal beside the board, or above it.
const GOAL_COLUMN = 260, GOAL_MARGINS = 32; // pixels, where the goal stands beside the board

const goalPanel = {
  stage: null, // none if the goal has no picture

  // `count` is null if there may be other goals than these.
  show({ scene, texts, hasOwnText, count }) {
    const shapes = scene.map(number => sprites[number]);
    const isGrid = shapes.length > 0 && shapes.every(sprite => sprite.mono);
    if (isGrid || shapes.some(isPainted)) {
      this.stage = new Stage(byId("goal-stage"), boxAround(scene), shapes);
      this.stage.largestScale /= 2; // so that the goal is not taken for the board
      this.stage.scene = new Set(scene);
    }
    byId("goal-stage").parentNode.hidden = !this.stage; // a picture of prose would only repeat the text
    const isPictureEnough = isGrid || (this.stage !== null && !hasOwnText); // a grid is the text, with its columns kept
    const listed = texts.join("").length > 120 || isPictureEnough ? texts.slice(0, 1) : texts;
    if (count === null) byId("goal-title").textContent = "Goal (for example)";
    if (count > 1) byId("goal-title").textContent = `Goal (${count > listed.length ? "for example, " : ""}one of ${numeral(count)})`;
    byId("goal-texts").append(...listed.map(text => Object.assign(html("p", text), { className: text.includes("\n") ? "grid" : "" })));
    byId("goal-texts").firstChild.hidden = isPictureEnough;
  },

  // Puts the goal beside the board if both are then legible, and otherwise above it.
  arrange(width, height) {
    const column = Math.max(this.stage?.leastWidth ?? 0, GOAL_COLUMN) + GOAL_MARGINS;
    const isBeside = column + Math.max(column, stage.leastWidth) <= width;
    byId("pictures").classList.toggle("beside", isBeside);
    if (!this.stage) return;
    if (isBeside) this.stage.fit(GOAL_COLUMN, height / 4, width);
    else this.stage.fit(width / 2, Math.min(130, height / 7), width - 2);
    const [moved] = without(this.stage.scene, new Set(data.opening));
    if (moved !== undefined) this.stage.reveal(sprites[moved]);
  },
};
