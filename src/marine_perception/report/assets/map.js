// Draws one bird's-eye view. A camera has a centre in metres, pixels per metre, and the canvas's size.

const ARROW_SECONDS = 5;
const SMALLEST_BOX_PX = 9;
const DENSE_CLOUD = 8000;
const BLIND_RADIUS_M = 50;
const SQUARE = [[1, 1], [1, -1], [-1, -1], [-1, 1], [1, 1]];
const CIRCLE = Array.from({ length: 17 }, (_, i) => [Math.cos((i * Math.PI) / 8), Math.sin((i * Math.PI) / 8)]);

/** Returns a function from a frame at [x, y, yaw] to the frame that holds it, or on through `outer`. */
function frameAt([east, north, yaw], outer = (x, y) => [x, y]) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return (x, y) => outer(east + cos * x - sin * y, north + sin * x + cos * y);
}

function drawMap(canvas, pane, { centre, half }) {
  const { pen, width, height } = surface(canvas);
  const scale = (state.zoom * Math.min(width / half[0], height / half[1])) / 2;
  const [left, top] = [width / 2 + state.pan[0], height / 2 + state.pan[1]];
  const toScreen = (x, y) => [left + (x - centre[0]) * scale, top - (y - centre[1]) * scale];
  const camera = { pen, width, height, scale, toScreen };
  const shown = pane.members.map((member) => ({ ...member, at: frameAt(member.place, toScreen) }));

  drawGrid(camera);
  if (shown.every(({ scan }) => scan.line.status === "blind")) hatch(camera, shown.length ? "blind" : "silent");
  else for (const { scan, at } of shown) if (scan.line.status === "blind") hatch(camera, "blind", at, [[-180, 180]]);
  for (const { scan, at } of shown) if (scan.line.unseen_deg) hatch(camera, "blind", at, scan.line.unseen_deg);
  for (const { scan, at } of shown) if (scan.line.visibility_m) hatch(camera, "blind", at, [[-180, 180]], scan.line.visibility_m);
  if (byId("show-rejected").checked) for (const { scan, at } of shown) drawRejected(camera, scan.rejected, at);
  for (const { vessel } of pane.mapped ? shown : []) drawWake(camera, vessel, pane.view);
  for (const { vessel, scan, at } of shown) drawDots(camera, scan.clouds[pane.view], at, vessel.colour);
  for (const member of pane.view === "after" ? shown : []) {
    drawSightings(camera, member);
    const chosen = member.vessel === state.vessel || !pane.mapped;
    if (chosen && byId("show-obstacles").checked) drawObstacles(camera, member);
  }
  for (const member of shown) drawVessel(camera, member);
  drawScaleAndCompass(camera, pane.mapped ? "N" : "x");
}

const gridStep = (scale) => roundStep(130 / scale);

function drawGrid({ pen, width, height, scale, toScreen }) {
  const step = gridStep(scale) * scale;
  const [left, top] = toScreen(0, 0);
  for (let x = left % step; x < width; x += step) stroke(pen, [[x, 0], [x, height]], "#ffffff0d");
  for (let y = top % step; y < height; y += step) stroke(pen, [[0, y], [width, y]], "#ffffff0d");
}

/** Marks water that nobody is watching: arcs round one vessel from `near_m` outwards, or the whole view. */
function hatch({ pen, width, height }, status, at, arcs, near_m = 0) {
  const place = (degrees, range_m) => frameAt([0, 0, (degrees * Math.PI) / 180], at)(range_m, 0);
  const rim = (from, to, range_m) => Array.from({ length: 73 }, (_, i) => place(from + ((to - from) * i) / 72, range_m));
  const sector = ([from, to]) => [...rim(from, to, near_m + BLIND_RADIUS_M), ...rim(to, from, near_m)];
  pen.save();
  if (arcs) {
    trace(pen, arcs.flatMap(sector));
    pen.clip();
  }
  pen.globalAlpha = 0.22;
  for (let x = -height; x < width; x += 22) stroke(pen, [[x, height], [x + height, 0]], theme(status), 7);
  pen.restore();
}

function drawWake({ pen, toScreen }, vessel, view) {
  const past = vessel.scans.filter((scan) => scan.start_s <= state.time && scan.places[view]);
  stroke(pen, past.map((scan) => toScreen(...scan.places[view])), `${vessel.colour}50`, 1.5);
}

function drawDots({ pen }, cloud, at, colour) {
  const showWater = byId("show-water").checked;
  const solidSize = cloud?.total > DENSE_CLOUD ? 1.7 : 2.6;
  pen.fillStyle = colour;
  eachDot(cloud, (x, y, solid) => {
    if (!solid && !showWater) return;
    const [left, top] = at(x, y);
    const size = solid ? solidSize : 1.5;
    pen.globalAlpha = solid ? 0.6 : 0.3;
    pen.fillRect(left - size / 2, top - size / 2, size, size);
  });
  pen.globalAlpha = 1;
}

function drawRejected({ pen }, rejected, at) {
  for (const [why, cloud] of Object.entries(rejected)) {
    pen.fillStyle = REJECTIONS[why][0];
    eachDot(cloud, (x, y) => {
      const [left, top] = at(x, y).map(Math.round);
      pen.fillRect(left - 1, top, 3, 1);
      pen.fillRect(left, top - 1, 1, 3);
    });
  }
}

function drawSightings({ pen }, { vessel, scan, at }) {
  for (const { x, y } of scan.line.partners) stroke(pen, [at(0, 0), at(x, y)], `${vessel.colour}b0`, 1, [4, 5]);
}

function drawObstacles(camera, { scan, at }) {
  const labels = [];
  for (const obstacle of scan.line.obstacles) {
    if (obstacle.outline) {
      stroke(camera.pen, obstacle.outline.map((point) => at(...point)), theme("shore"), 1.5);
      continue;
    }
    const colour = theme(obstacle.moving ? "moving" : "text");
    const corners = drawBox(camera, obstacle, at, colour);
    if (obstacle.moving && "course_deg" in obstacle) drawArrow(camera, obstacle, at, colour);
    const [x, y] = corners.reduce((best, corner) => (corner[0] - corner[1] > best[0] - best[1] ? corner : best));
    if (obstacle.class === "usv") continue; // A partner goes by its name.
    const text = obstacle.class === "unknown" ? `${obstacle.id}` : `${obstacle.id} ${className(obstacle)}`;
    const end = x + camera.pen.measureText(text).width + 8;
    if (labels.some(([left, right, top]) => left < end && x < right && Math.abs(top - y) < 13)) continue;
    labels.push([x, end, y]);
    write(camera.pen, text, [x + 3, y - 5], colour);
  }
}

function drawBox({ pen, scale }, { x, y, yaw, length, width, class: kind }, at, colour) {
  const [along, across] = [length, width].map((side) => Math.max(side, SMALLEST_BOX_PX / scale) / 2);
  const box = frameAt([x, y, yaw], at);
  const corners = (kind.endsWith("_buoy") ? CIRCLE : SQUARE).map(([u, v]) => box(u * along, v * across));
  fill(pen, corners, colour, 0.07);
  stroke(pen, corners, colour);
  return corners;
}

function drawArrow({ pen, scale }, { x, y, speed, course_deg: course }, at, colour) {
  const arrow = frameAt([...at(x, y), ((course - 90) * Math.PI) / 180]);
  const tip = speed * ARROW_SECONDS * scale;
  stroke(pen, [arrow(0, 0), arrow(tip, 0)], colour, 1.5);
  fill(pen, [arrow(tip + 3, 0), arrow(tip - 6, 4), arrow(tip - 6, -4)], colour);
}

function drawVessel({ pen, scale }, { vessel, at }) {
  const hull = [[11, 0], [3, 5], [-8, 5], [-8, -5], [3, -5], [11, 0]].map(([x, y]) => at(x / scale, y / scale));
  fill(pen, hull, `${vessel.colour}40`);
  stroke(pen, hull, vessel.colour, 1.5);
  const [x, y] = at(0, 0);
  Object.assign(pen, { strokeStyle: theme("sea"), lineWidth: 4, textAlign: "center" });
  pen.strokeText(vessel.name, x, y + 24);
  write(pen, vessel.name, [x, y + 24], vessel.colour, "center");
}

function drawScaleAndCompass({ pen, width, height, scale }, up) {
  const [metres, ink, y, x] = [gridStep(scale), theme("text"), height - 14, width - 24];
  const end = 14 + metres * scale;
  stroke(pen, [[14, y - 5], [14, y], [end, y], [end, y - 5]], ink, 1.5);
  write(pen, `${+metres.toPrecision(1)} m`, [(14 + end) / 2, y - 10], ink, "center");
  fill(pen, [[x, 26], [x + 6, 44], [x, 40], [x - 6, 44]], ink);
  write(pen, up, [x, 17], ink, "center");
}
