// Which views are on show, where they look, and panning and zooming them.

const VIEW_NAMES = { before: "Before correction", after: "After correction" };
const BOW_UP = [0, 0, Math.PI / 2];

/** Vessels with a pose share a map. One without has a view to itself, since nothing says where it lies. */
function currentPanes() {
  const fleet = run.vessels.map((vessel) => ({ vessel, scan: scanAt(vessel, state.time) }));
  const placed = fleet.filter(({ scan }) => scan?.places.after);
  const unplaced = fleet.filter(({ scan }) => scan && !scan.places.after);
  const views = placed.length || !unplaced.length ? (state.view === "both" ? ["before", "after"] : [state.view]) : [];
  const maps = views.map((view) => ({
    view,
    mapped: true,
    caption: VIEW_NAMES[view],
    members: placed.map((member) => ({ ...member, place: member.scan.places[view] })),
    warnings: fleet.filter((member) => !unplaced.includes(member)),
  }));
  const singles = unplaced.map((member) => ({
    view: "after",
    mapped: false,
    caption: `${member.vessel.name}: its own frame, no pose`,
    members: [{ ...member, place: BOW_UP }],
    warnings: [member],
  }));
  return [...maps, ...singles];
}

function middleOf(places) {
  const axes = [0, 1].map((axis) => places.map((place) => place[axis]));
  return axes.map((values) => (Math.min(...values) + Math.max(...values)) / 2);
}

/** A radius that holds most of what was seen, and a fixed centre if the whole run fits round it. */
function frameRun() {
  const ranges = [];
  for (const scan of run.scans.filter((_, i) => i % Math.ceil(run.scans.length / 40) === 0)) {
    for (const { x, y } of scan.line.obstacles) ranges.push(Math.hypot(x, y));
  }
  const reach = clamp(1.15 * (quantile(ranges, 0.8) ?? 50), 25, 1000);
  const places = run.scans.map((scan) => scan.places.after).filter(Boolean);
  const middle = middleOf(places);
  const fits = places.every(([x, y]) => Math.hypot(x - middle[0], y - middle[1]) < 0.8 * reach);
  return { reach, centre: places.length && fits ? middle : undefined };
}

const framing = frameRun();

/** The centre and radius of a pane: both views of a map get the same. */
function aim({ mapped, members }) {
  if (!mapped || !members.length) return [[0, 0], framing.reach];
  if (framing.centre) return [framing.centre, framing.reach];
  const places = members.map(({ scan }) => scan.places.after);
  const middle = middleOf(places);
  const spread = Math.max(...places.map(([x, y]) => Math.hypot(x - middle[0], y - middle[1])));
  return [middle, Math.max(framing.reach, 1.3 * spread)];
}

function warning({ vessel, scan }) {
  const words = { blind: "is blind: this is not clear water", degraded: "is degraded", silent: "has no result now" };
  const status = statusOf(scan);
  return status in words ? [element("p", `warning ${status}`, `${vessel.name} ${words[status]}`)] : [];
}

function drawPanes() {
  const [panes, holder] = [currentPanes(), byId("panes")];
  while (holder.children.length > panes.length) holder.lastChild.remove();
  while (holder.children.length < panes.length) {
    holder.append(element("div", "pane", element("canvas", ""), element("div", "overlay")));
  }
  panes.forEach((pane, index) => {
    const [canvas, overlay] = holder.children[index].children;
    overlay.replaceChildren(element("p", "caption", pane.caption), ...pane.warnings.flatMap(warning));
    drawMap(canvas, pane, ...aim(pane));
  });
}

/** Zooms, keeping still the point that lies `about` pixels from a pane's centre. */
function zoomBy(factor, about = [0, 0]) {
  const zoom = clamp(state.zoom * factor, 0.02, 200);
  update({ zoom, pan: state.pan.map((pan, axis) => about[axis] + ((pan - about[axis]) * zoom) / state.zoom) });
}

function wirePanes() {
  const holder = byId("panes");
  let last;
  holder.onpointerdown = (event) => {
    holder.setPointerCapture(event.pointerId);
    last = event;
  };
  holder.onpointermove = (event) => {
    if (!holder.hasPointerCapture(event.pointerId)) return;
    update({ pan: [state.pan[0] + event.clientX - last.clientX, state.pan[1] + event.clientY - last.clientY] });
    last = event;
  };
  holder.onwheel = (event) => {
    event.preventDefault();
    const { clientWidth, clientHeight } = event.target;
    zoomBy(Math.exp(-event.deltaY / 500), [event.offsetX - clientWidth / 2, event.offsetY - clientHeight / 2]);
  };
  byId("zoom-in").onclick = () => zoomBy(1.5);
  byId("zoom-out").onclick = () => zoomBy(1 / 1.5);
  byId("fit").onclick = () => update({ zoom: 1, pan: [0, 0] });
}
