// Paints scenes, at a scale that keeps their labels legible.
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const ZOOM = 100 / data.unit; // browsers set tiny fonts badly
const SMALLEST_TEXT = 11.05, LARGEST_UNIT = 110, LARGEST_MONO = 36; // pixels
const LEADING = 1.2;

function svg(tag, attributes = {}) {
  const element = document.createElementNS(byId("stage").namespaceURI, tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

const ruler = document.createElement("canvas").getContext("2d"), lengths = new Map();
ruler.font = `600 100px ${getComputedStyle(document.body).fontFamily}`;

// The largest letters that stay on the sprite, in this browser's font.
function largestFont({ label, width, height, radius, angle, fill, stroke, size, mono }) {
  if (mono || !label || !size) return size;
  const lines = label.split("\n");
  if (!lengths.has(label)) lengths.set(label, Math.max(...lines.map(line => ruler.measureText(line).width / 100)));
  if (angle) height = Math.min(width, height);
  const tall = /[^ -~\n]/.test(label) ? 1.3 : 1; // Chinese and accented letters reach higher
  const room = fill || stroke ? 0.94 * width - radius / 4 : width;
  return Math.min(room / lengths.get(label), height / (tall + LEADING * (lines.length - 1)));
}

function outline({ width, height, radius, angle }) {
  const corner = { x: -width / 2 * ZOOM, y: -height / 2 * ZOOM };
  return { ...corner, width: width * ZOOM, height: height * ZOOM, rx: radius * ZOOM, transform: `rotate(${angle})` };
}

function boxAround(numbers) {
  const edges = (axis, k) => numbers.flatMap(number => [-1, 1].map(side =>
    sprites[number][axis] + side * (spread(sprites[number])[k] / 2 + 0.3 * data.unit)));
  const [xs, ys] = [edges("x", 0), edges("y", 1)], [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [left, top, Math.max(...xs) - left, Math.max(...ys) - top];
}

class Stage {
  scene = new Set();
  elements = new Map();
  scale = 1; // pixels for a unit of the drawing
  whole = false; // whether to shrink it to the window, even if labels must then be left out

  // `shapes` has every sprite that it will ever show.
  constructor(root, box, shapes) {
    Object.assign(this, { root, box, layer: root.firstChild });
    root.setAttribute("viewBox", box.map(length => length * ZOOM).join(" "));
    this.legible = 0;
    this.largest = LARGEST_UNIT / data.unit;
    for (const sprite of shapes.filter(sprite => sprite.label.trim() && sprite.size)) {
      this.legible = Math.max(this.legible, SMALLEST_TEXT / largestFont(sprite));
      if (sprite.mono) this.largest = Math.min(this.largest, LARGEST_MONO / sprite.size);
    }
  }

  // In pixels, with legible labels.
  get leastWidth() {
    return this.box[2] * this.legible;
  }

  // Scale it to so many pixels, or further where the labels need that. Returns whether it must then scroll.
  fit(width, height, widest) {
    const [, , across, down] = this.box, tallest = Math.max(height, 0.7 * document.documentElement.clientHeight);
    const fitting = Math.min(width / across, height / down, this.largest), limit = Math.min(widest / across, tallest / down);
    this.scale = Math.max(fitting, this.whole ? Math.min(this.legible, limit) : this.legible);
    this.root.setAttribute("width", across * this.scale);
    this.root.setAttribute("height", down * this.scale);
    this.root.parentNode.style.maxHeight = this.scale > tallest / down ? `${tallest}px` : "";
    this.elements.clear();
    this.show(this.scene);
    return this.legible > limit;
  }

  paint(sprite, group = svg("g")) {
    if (!group.firstChild) group.append(svg("rect"), svg("text"));
    const [body, text] = group.children, lines = sprite.label.split("\n");
    const colour = name => !name ? "none" : name[0] === "#" ? name : `var(--${name})`;
    group.setAttribute("transform", `translate(${sprite.x * ZOOM} ${sprite.y * ZOOM})`);
    for (const [name, value] of Object.entries(outline(sprite))) body.setAttribute(name, value);
    body.style.fill = colour(sprite.fill);
    body.style.stroke = sprite.fill && sprite.label ? "var(--paper)" : colour(sprite.stroke);
    body.style.strokeWidth = sprite.fill ? 3 : 10;
    const least = SMALLEST_TEXT / this.scale, size = Math.min(Math.max(sprite.size, least), largestFont(sprite));
    text.style.fill = colour(sprite.ink);
    text.style.fontSize = `${size * ZOOM}px`;
    text.style.display = size < 0.999 * least ? "none" : "";
    text.classList.toggle("mono", sprite.mono);
    text.replaceChildren(...lines.map((line, k) => {
      const y = (k - (lines.length - 1) / 2) * LEADING * size * ZOOM;
      return Object.assign(svg("tspan", { x: 0, y }), { textContent: line });
    }));
    // Fonts of fixed width differ in that width. Other scripts are left alone, as their letters may join.
    if (sprite.mono && /^[ -~]{2,}$/.test(sprite.label)) text.setAttribute("textLength", 0.6 * size * sprite.label.length * ZOOM);
    else text.removeAttribute("textLength");
    return group;
  }

  // Show a scene: at once, or gliding there for so many milliseconds. A piece may be `held` somewhere else.
  show(scene, milliseconds = 0, held = null) {
    cancelAnimationFrame(this.frame);
    const moving = pairs(this.scene, scene).filter(([old, next]) => old !== null && next !== null);
    this.scene = scene;
    this.settle();
    if (moving.length) this.reveal(sprites[moving[0][1]]);
    if (milliseconds < 50 || calm.matches) return;
    for (const [old, next] of moving) if (sprites[old].over !== null) this.layer.append(this.elements.get(next));
    const began = performance.now(), from = old => old === held?.number ? { ...sprites[old], ...held.at, over: null } : sprites[old];
    const advance = () => {
      const share = (performance.now() - began) / milliseconds;
      if (share >= 1) return this.settle();
      for (const [old, next] of moving) this.paint(glide(from(old), sprites[next], share), this.elements.get(next));
      this.frame = requestAnimationFrame(advance);
    };
    this.astray = moving.map(([, next]) => next);
    this.root.setAttribute("aria-busy", "true");
    advance();
  }

  // Paint a piece where a finger has dragged it.
  hold(number, at) {
    const group = this.paint({ ...sprites[number], ...at }, this.elements.get(number));
    if (group.nextSibling) this.layer.append(group);
    this.astray = [number];
  }

  settle() {
    const kept = new Map();
    for (const number of inOrder(this.scene)) {
      const element = this.elements.get(number);
      kept.set(number, element && !this.astray?.includes(number) ? element : this.paint(sprites[number], element));
    }
    this.layer.replaceChildren(...kept.values());
    this.root.setAttribute("aria-busy", "false");
    this.elements = kept;
    this.astray = null;
  }

  // Where the picture is larger than its frame, scroll to a sprite that is out of sight.
  reveal({ x, y }) {
    const frame = this.root.parentNode, left = (x - this.box[0]) * this.scale, top = (y - this.box[1]) * this.scale;
    const off = (place, scrolled, length) => Math.abs(place - scrolled - length / 2) > 0.45 * length;
    if (off(left, frame.scrollLeft, frame.clientWidth)) frame.scrollLeft = left - frame.clientWidth / 2;
    if (off(top, frame.scrollTop, frame.clientHeight)) frame.scrollTop = top - frame.clientHeight / 2;
  }

  // Where a pointer is, in the drawing's units.
  pointOf({ clientX, clientY }) {
    const { left, top } = this.root.getBoundingClientRect();
    return { x: this.box[0] + (clientX - left) / this.scale, y: this.box[1] + (clientY - top) / this.scale };
  }
}

const stage = new Stage(byId("stage"), data.box, sprites);
