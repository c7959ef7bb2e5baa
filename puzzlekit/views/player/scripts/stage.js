// Paints scenes as SVG, at a scale that keeps their labels legible.
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const ZOOM = 100 / data.unit; // SVG units for one unit of the drawing, as browsers set tiny fonts badly
const SMALLEST_TEXT = 11.05; // pixels; a little over 11, to allow for rounding
const LARGEST_UNIT = 110; // pixels for a typical shape
const LARGEST_MONO = 48; // pixels for a font of fixed width
const LEADING = 1.2; // the distance between lines, over the font size

function svg(tag, attributes = {}) {
  const element = document.createElementNS(byId("stage").namespaceURI, tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

// A canvas that measures texts in the page's font, at a weight and size such as "600 100px".
function rulerFor(font) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return context;
}

const ruler = rulerFor("600 100px");
const labelWidths = new Map(); // the width of each label at font size 1

// The largest font size at which a sprite's label stays on the sprite, in this browser's font.
function largestFont({ label, width, height, radius, angle, fill, stroke, size, mono }) {
  if (mono || !label || !size) return size;
  const lines = label.split("\n");
  if (!labelWidths.has(label)) labelWidths.set(label, Math.max(...lines.map(line => ruler.measureText(line).width / 100)));
  if (angle) height = Math.min(width, height);
  const tall = /[^ -~\n]/.test(label) ? 1.3 : 1; // Chinese and accented letters reach higher
  const room = fill || stroke ? 0.94 * width - radius / 4 : 0.96 * width; // Firefox rounds small letters up
  return Math.min(room / labelWidths.get(label), height / (tall + LEADING * (lines.length - 1)));
}

// The attributes of a sprite's SVG rectangle, which is centred on the origin.
function outline({ width, height, radius, angle }) {
  const corner = { x: -width / 2 * ZOOM, y: -height / 2 * ZOOM };
  return { ...corner, width: width * ZOOM, height: height * ZOOM, rx: radius * ZOOM, transform: `rotate(${angle})` };
}

// The left, top, width and height that hold these sprites, with a margin.
function boxAround(numbers) {
  const edges = (axis, k) => numbers.flatMap(number => [-1, 1].map(side =>
    sprites[number][axis] + side * (spread(sprites[number])[k] / 2 + 0.3 * data.unit)));
  const [xs, ys] = [edges("x", 0), edges("y", 1)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [left, top, Math.max(...xs) - left, Math.max(...ys) - top];
}

// A sprite's colour is empty, "#rrggbb", or the name of a colour of the page's theme.
function cssColour(colour) {
  if (!colour) return "none";
  return colour[0] === "#" ? colour : `var(--${colour})`;
}

// One SVG picture that shows one scene at a time. The board is a stage, and so is the picture of the goal.
class Stage {
  scene = new Set();
  elements = new Map(); // the SVG group of each sprite in the scene
  displaced = null; // the sprites that are painted away from their places, by a glide or a drag
  scale = 1; // pixels for a unit of the drawing
  whole = false; // whether to shrink the picture to the window, even if labels must then be left out

  // `shapes` has every sprite that this stage will ever show. The sprites of `scenery` are shown with every scene.
  constructor(root, box, shapes, scenery = []) {
    Object.assign(this, { root, box, scenery, layer: root.firstChild });
    this.legibleScale = 0; // the least scale at which every label is legible
    this.largestScale = LARGEST_UNIT / data.unit; // the greatest scale that is wanted
    for (const sprite of shapes.filter(sprite => sprite.label.trim() && sprite.size)) {
      this.legibleScale = Math.max(this.legibleScale, SMALLEST_TEXT / largestFont(sprite));
      if (sprite.mono) this.largestScale = Math.min(this.largestScale, LARGEST_MONO / sprite.size);
    }
  }

  // The width in pixels that legible labels need.
  get leastWidth() {
    return this.box[2] * this.legibleScale;
  }

  // Scales the picture to fit `width` and `height` in pixels, or larger if the labels need that. Returns whether legible
  // labels make it wider than `widest` or too tall for the window, so that it must scroll.
  fit(width, height, widest) {
    const [, , across, down] = this.box;
    this.root.setAttribute("viewBox", this.box.map(length => length * ZOOM).join(" "));
    const tallest = Math.max(height, 0.7 * document.documentElement.clientHeight);
    const fitting = Math.min(width / across, height / down, this.largestScale);
    const limit = Math.min(widest / across, tallest / down);
    this.scale = Math.max(fitting, this.whole ? Math.min(this.legibleScale, limit) : this.legibleScale);
    this.root.setAttribute("width", across * this.scale);
    this.root.setAttribute("height", down * this.scale);
    this.root.parentNode.style.maxHeight = this.scale > tallest / down ? `${tallest}px` : "";
    this.elements.clear();
    this.show(this.scene);
    return this.legibleScale > limit;
  }

  paint(sprite, group = svg("g")) {
    if (!group.firstChild) group.append(svg("rect"), svg("text"));
    const [body, text] = group.children;
    const lines = sprite.label.split("\n");
    group.setAttribute("transform", `translate(${sprite.x * ZOOM} ${sprite.y * ZOOM})`);
    for (const [name, value] of Object.entries(outline(sprite))) body.setAttribute(name, value);
    body.style.fill = cssColour(sprite.fill);
    body.style.stroke = sprite.fill && sprite.label ? "var(--paper)" : cssColour(sprite.stroke);
    body.style.strokeWidth = sprite.fill ? 3 : 10;
    const least = SMALLEST_TEXT / this.scale;
    const size = Math.min(Math.max(sprite.size, least), largestFont(sprite));
    text.style.fill = cssColour(sprite.ink);
    text.style.fontSize = `${size * ZOOM}px`;
    text.style.display = size < 0.999 * least ? "none" : "";
    text.classList.toggle("mono", sprite.mono);
    text.replaceChildren(...lines.map((line, k) => {
      const y = (k - (lines.length - 1) / 2) * LEADING * size * ZOOM;
      return Object.assign(svg("tspan", { x: 0, y }), { textContent: line });
    }));
    // Fixed-width fonts differ in width, so ASCII text is stretched to a known one. Other scripts' letters may join.
    if (sprite.mono && /^[ -~]{2,}$/.test(sprite.label)) text.setAttribute("textLength", 0.6 * size * sprite.label.length * ZOOM);
    else text.removeAttribute("textLength");
    // Blocks and box lines are stretched across their cell, so that walls stay closed.
    const isWall = sprite.mono && /^[\u2500-\u259f]$/.test(sprite.label);
    text.setAttribute("transform", `scale(${isWall ? Math.min(2, sprite.width / (0.6 * size)) : 1} 1)`);
    return group;
  }

  // Shows a scene, at once or by a glide that lasts `milliseconds`. `held` is a piece that the visitor has dragged, as
  // its sprite number and the point where it is. That piece glides from there.
  show(scene, milliseconds = 0, held = null) {
    cancelAnimationFrame(this.frame);
    const moving = pairs(this.scene, scene).filter(([old, next]) => old !== null && next !== null);
    this.scene = scene;
    this.settle();
    if (moving.length) this.reveal(sprites[moving[0][1]]);
    if (milliseconds < 50 || reducedMotion.matches) return;
    for (const [old, next] of moving) if (sprites[old].over !== null) this.layer.append(this.elements.get(next));
    const began = performance.now();
    const from = old => old === held?.number ? { ...sprites[old], ...held.at, over: null } : sprites[old];
    const advance = () => {
      const share = (performance.now() - began) / milliseconds;
      if (share >= 1) return this.settle();
      for (const [old, next] of moving) this.paint(glide(from(old), sprites[next], share), this.elements.get(next));
      this.frame = requestAnimationFrame(advance);
    };
    this.displaced = moving.map(([, next]) => next);
    this.root.setAttribute("aria-busy", "true");
    advance();
  }

  // Paints a piece where a finger has dragged it.
  hold(number, at) {
    const group = this.paint({ ...sprites[number], ...at }, this.elements.get(number));
    if (group.nextSibling) this.layer.append(group);
    this.displaced = [number];
  }

  // Paints every sprite of the scene in its place, reusing the elements that are already right.
  settle() {
    const kept = new Map();
    for (const number of [...this.scenery, ...inOrder(this.scene)]) {
      const element = this.elements.get(number);
      kept.set(number, element && !this.displaced?.includes(number) ? element : this.paint(sprites[number], element));
    }
    this.layer.replaceChildren(...kept.values());
    this.root.setAttribute("aria-busy", "false");
    this.elements = kept;
    this.displaced = null;
  }

  // Scrolls to a sprite that is out of sight, if the picture is larger than its frame.
  reveal({ x, y }) {
    const frame = this.root.parentNode;
    const left = (x - this.box[0]) * this.scale, top = (y - this.box[1]) * this.scale;
    const isHidden = (place, scrolled, length) => Math.abs(place - scrolled - length / 2) > 0.45 * length;
    if (isHidden(left, frame.scrollLeft, frame.clientWidth)) frame.scrollLeft = left - frame.clientWidth / 2;
    if (isHidden(top, frame.scrollTop, frame.clientHeight)) frame.scrollTop = top - frame.clientHeight / 2;
  }

  // Where a pointer is, in the drawing's units.
  pointOf({ clientX, clientY }) {
    const { left, top } = this.root.getBoundingClientRect();
    return { x: this.box[0] + (clientX - left) / this.scale, y: this.box[1] + (clientY - top) / this.scale };
  }
}

const stage = new Stage(byId("stage"), data.box, sprites, data.scenery);
