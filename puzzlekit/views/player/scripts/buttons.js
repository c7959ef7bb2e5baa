// The buttons for the moves. They lie in a grid of equal slots, so that no button moves under a finger.
//
// A puzzle with few different moves has a slot for each. In any other, a move keeps its slot while it is legal. The
// button that was just pressed also stays, greyed if need be, so that a second tap cannot play some other move.
const MOST_FIXED = 12; // different moves
const ARROWS = ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"]; // in the order of their buttons
const BUTTON_MARGINS = 18, COST_WIDTH = 90, SLOT_GAP = 6; // pixels

// Writes a move on a button. `option` is undefined if the move is illegal.
function describeMove(button, label, option) {
  button.replaceChildren(label);
  if (option && data.costs) button.append(" ", html("small", `costs ${amount(option.cost)}`));
  button.setAttribute("aria-disabled", !option);
}

const moveButtons = {
  labels: [], // for each slot, or null if it is free
  areFixed: false,

  setUp(labels, { arrows, mostOptions }) {
    this.areFixed = labels.length <= MOST_FIXED;
    const rank = label => ARROWS.indexOf(arrows[label]) + 1 || ARROWS.length + 1;
    if (this.areFixed) this.labels = [...labels].sort((a, b) => rank(a) - rank(b));
    const longest = [...labels].sort((a, b) => b.length - a.length).slice(0, 200);
    const buttonRuler = rulerFor("16px");
    const widest = Math.max(0, ...longest.map(label => buttonRuler.measureText(label).width));
    const width = Math.max(44, Math.ceil(widest) + BUTTON_MARGINS + (data.costs ? COST_WIDTH : 0));
    const slots = this.areFixed ? labels.length : Math.min(labels.length, mostOptions + 1);
    byId("options").style.setProperty("--slot", `${width}px`);
    byId("options").style.maxWidth = `${slots * (width + SLOT_GAP)}px`;
  },

  // `pressed` is the label of the button that led to these options, if one did.
  show(options, pressed) {
    const legal = new Map(options.map(option => [option.label, option]));
    if (!this.areFixed) this.labels = this.labels.map(label => legal.has(label) || label === pressed ? label : null);
    const placed = new Set(this.labels);
    for (const label of [...legal.keys()].filter(label => !placed.has(label))) {
      const free = this.labels.indexOf(null);
      this.labels[free < 0 ? this.labels.length : free] = label;
    }
    this.labels.forEach((label, slot) => {
      const button = byId("options").children[slot] ?? byId("options").appendChild(html("button", ""));
      button.className = label === null ? "free" : "";
      if (label !== null) describeMove(button, label, legal.get(label));
      button.onclick = () => legal.has(label) ? game.take(legal.get(label), { pressed: label }) : hand.refuse(refusals.ofLabel(label));
    });
  },

  of(option) {
    return byId("options").children[this.labels.indexOf(option.label)];
  },
};
