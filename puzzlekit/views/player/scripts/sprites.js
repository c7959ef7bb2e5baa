// The page's data, and how sprites move between scenes. views/frames.py defines the terms: a sprite is a shape as it is
// painted, a scene is a set of sprite numbers, and sprites with the same actor are one thing in different places.
const byId = id => document.getElementById(id);
const html = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const data = JSON.parse(byId("data").textContent);
// The fields of Sprite in views/frames.py, in their order.
const FIELDS = ["actor", "x", "y", "width", "height", "radius", "angle", "fill", "stroke", "label", "size", "ink", "over", "mono"];
const sprites = data.sprites.map(row => Object.fromEntries(FIELDS.map((name, k) => [name, row[k]])));
const isPainted = sprite => Boolean(sprite.fill || sprite.stroke);
const unique = values => [...new Set(values)];
const inPairs = flat => Array.from({ length: flat.length / 2 }, (_, k) => flat.slice(2 * k, 2 * k + 2));
for (const number of data.scenery) sprites[number].ink = "soft";

// The width and height of a sprite's bounding box, once the sprite is turned by its angle.
function spread({ width, height, angle }) {
  const [cos, sin] = [Math.cos, Math.sin].map(part => Math.abs(part(angle * Math.PI / 180)));
  return [width * cos + height * sin, width * sin + height * cos];
}

// Sprite numbers in the order of painting.
const inOrder = numbers => [...numbers].sort((a, b) =>
  sprites[a].actor - sprites[b].actor || sprites[a].x - sprites[b].x || sprites[a].y - sprites[b].y);
const without = (scene, excluded) => [...scene].filter(number => !excluded.has(number));

// The changes from one scene to another, as pairs [old, next] of sprite numbers with the same actor.
// `next` is null for a sprite that vanishes, and `old` is null for one that appears.
function pairs(before, after) {
  const coming = inOrder(without(after, before));
  const matched = inOrder(without(before, after)).map(old => {
    const at = coming.findIndex(number => sprites[number].actor === sprites[old].actor);
    return [old, at < 0 ? null : coming.splice(at, 1)[0]];
  });
  return matched.concat(coming.map(number => [null, number]));
}

// A sprite on its way from `old` to `next`, with `share` from 0 to 1. A sprite with `over` goes up, across and down.
function glide(old, next, share) {
  const eased = share * share * (3 - 2 * share); // smoothstep
  const mixed = { ...(share < 0.5 ? old : next) };
  for (const name of ["x", "y", "width", "height", "radius", "angle"]) mixed[name] = old[name] + eased * (next[name] - old[name]);
  if (old.over === null || old.x === next.x) return mixed;
  const legs = [old.over - old.y, next.x - old.x, next.y - old.over];
  let remaining = eased * legs.reduce((sum, leg) => sum + Math.abs(leg), 0);
  const [up, across, down] = legs.map(leg => {
    const covered = Math.min(remaining, Math.abs(leg));
    remaining -= covered;
    return Math.sign(leg) * covered;
  });
  return { ...mixed, x: old.x + across, y: old.y + up + down };
}
