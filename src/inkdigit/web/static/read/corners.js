// Places on a picture. A box is [x, y, width, height], and is upright in the picture. Corners are
// four [x, y] points, clockwise from the top left as the writing is read, so they follow a tilt.

export function cornersOf([x, y, width, height], turned = 0) {
  const corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
  return corners.map((_, index) => corners[(index + 4 - turned / 90) % 4]);
}

export const keyOf = (corners) => `at-${corners}`;

export const boxBetween = ([ax, ay], [bx, by]) => [Math.min(ax, bx), Math.min(ay, by), Math.abs(ax - bx), Math.abs(ay - by)];

const between = ([ax, ay], [bx, by], share = 0.5) => [ax + share * (bx - ax), ay + share * (by - ay)];

const minus = ([ax, ay], [bx, by]) => [ax - bx, ay - by];

export const distance = (a, b) => Math.hypot(...minus(a, b));

const cross = ([ax, ay], [bx, by]) => ax * by - ay * bx;

export const centreOf = ([a, b, c, d]) => between(between(a, c), between(b, d));

/** The vectors from its left side to its right, and from its top to its bottom. */
export const axesOf = ([a, b, c, d]) => [minus(between(b, c), between(a, d)), minus(between(d, c), between(a, b))];

const areaOf = (corners) => Math.abs(cross(...axesOf(corners)));

export const holds = (corners, point) =>
  areaOf(corners) > 0 && corners.every((corner, index) => cross(minus(corners[(index + 1) % 4], corner), minus(point, corner)) >= 0);

/** The same corners, moved apart along the line of writing until they reach these points. */
export function widened(corners, points) {
  const [[a, b, c, d], [across, down]] = [corners, axesOf(corners)];
  const shares = points.map((point) => 0.5 + cross(minus(point, centreOf(corners)), down) / (cross(across, down) || Infinity));
  const [from, to] = [Math.min(0, ...shares), Math.max(1, ...shares)];
  return [between(a, b, from), between(a, b, to), between(d, c, to), between(d, c, from)];
}

export const least = (things, measure) =>
  things.reduce((best, thing) => (measure(thing) < measure(best) ? thing : best), things[0]);

/** Of the things with corners, the one that the point lies in. Where they overlap, the nearest. */
export const thingAt = (things, point) =>
  least(things.filter(({ corners }) => holds(corners, point)), ({ corners }) => distance(centreOf(corners), point));
