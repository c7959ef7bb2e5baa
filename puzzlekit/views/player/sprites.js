// The sprites, and how they move. A scene is a set of sprite numbers; a change is the numbers that go, and those that come.
const byId = id => document.getElementById(id);
const html = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const data = JSON.parse(byId("data").textContent);
const FIELDS = ["actor", "x", "y", "width", "height", "radius", "angle", "fill", "stroke", "label", "size", "ink", "over", "mono"];
const sprites = data.sprites.map(row => Object.fromEntries(FIELDS.map((name, k) => [name, row[k]])));

// The width and height that it takes up, once it is turned.
function spread({ width, height, angle }) {
  const [cos, sin] = [Math.cos, Math.sin].map(part => Math.abs(part(angle * Math.PI / 180)));
  return [width * cos + height * sin, width * sin + height * cos];
}

const inOrder = numbers => [...numbers].sort((a, b) =>
  sprites[a].actor - sprites[b].actor || sprites[a].x - sprites[b].x || sprites[a].y - sprites[b].y);
const without = (these, those) => [...these].filter(number => !those.has(number));

// Each sprite that goes, with the one that takes its place, if any.
function pairs(before, after) {
  const coming = inOrder(without(after, before));
  const matched = inOrder(without(before, after)).map(old => {
    const at = coming.findIndex(number => sprites[number].actor === sprites[old].actor);
    return [old, at < 0 ? null : coming.splice(at, 1)[0]];
  });
  return matched.concat(coming.map(number => [null, number]));
}

function glide(old, next, share) {
  const eased = share * share * (3 - 2 * share), mixed = { ...(share < 0.5 ? old : next) };
  for (const name of ["x", "y", "width", "height", "radius", "angle"]) mixed[name] = old[name] + eased * (next[name] - old[name]);
  if (old.over === null || old.x === next.x) return mixed;
  const legs = [old.over - old.y, next.x - old.x, next.y - old.over];
  let left = eased * legs.reduce((sum, leg) => sum + Math.abs(leg), 0);
  const [up, across, down] = legs.map(leg => {
    const gone = Math.min(left, Math.abs(leg));
    left -= gone;
    return Math.sign(leg) * gone;
  });
  return { ...mixed, x: old.x + across, y: old.y + up + down };
}
