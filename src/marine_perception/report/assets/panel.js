// The page's words: the summary, each vessel's state, and the list of obstacles.

const YEAR_2000_NS = 946684800e9;
const figure = (value, digits) => value?.toFixed(digits) ?? "–";

function describeRun() {
  const total = (status) => run.vessels.reduce((sum, vessel) => sum + (vessel.statuses[status] ?? 0), 0);
  const statuses = ["ok", "degraded", "blind"];
  byId("summary").textContent = [
    count(run.vessels.length, "vessel"),
    `${(run.end - run.start).toFixed(1)} s`,
    `${count(statuses.reduce((sum, status) => sum + total(status), 0), "scan")}: ` +
      statuses.map((status) => `${total(status).toLocaleString("en")} ${status}`).join(", "),
  ].join(" · ");
  const clock = "Clocks differ or jump in this run, so scans are placed in time by their order of arrival.";
  byId("thinning").textContent = [...run.vessels.flatMap(thinningOf), run.clock_adjusted ? clock : ""].join(" ");
}

function thinningOf({ name, stride, scans, point_limit: limit }) {
  const notes = [];
  if (stride > 1) notes.push(`one scan in every ${stride} (the one with the worst status)`);
  if (scans.some((scan) => Object.values(scan.clouds).some((cloud) => cloud.total > limit))) {
    notes.push(`at most ${count(limit, "point")} of a scan`);
  }
  return notes.length ? [`Thinned: of ${name}, this page shows ${notes.join(" and ")}; results.jsonl has every scan.`] : [];
}

function describeScan({ line }) {
  const time = line.time_ns ?? line.stamp_ns;
  const date = new Date(time / 1e6).toISOString().replace("T", " ").slice(0, -3);
  const facts = [count(line.points, "return")];
  if (line.pose) facts.push(`heading ${figure(line.pose.heading_deg, 1)}°`);
  const sighted = line.partners.map(({ vessel, x, y }) => `${vessel} at ${Math.hypot(x, y).toFixed(0)} m`);
  const rows = [time > YEAR_2000_NS ? `${date} UTC` : `Stamp ${(time / 1e9).toFixed(1)} s`, facts.join(" · ")];
  const unseen = (line.unseen_deg ?? []).reduce((sum, [from, to]) => sum + to - from, 0);
  if (unseen) rows.push(`Cannot see ${unseen}° of the horizon`);
  if (line.visibility_m) rows.push(`Cannot see beyond ${line.visibility_m.toFixed(0)} m`);
  if (sighted.length) rows.push(`Sees ${sighted.join(", ")}`);
  else if (run.vessels.length > 1 && line.status !== "blind") rows.push("No partner in sight");
  return [...(line.reasons ?? []).map((text) => element("p", "reason", text)), ...rows.map((text) => element("p", "", text))];
}

function drawVessels() {
  run.vessels.forEach((vessel, index) => {
    const [card, scan] = [byId("vessels").children[index], scanAt(vessel, state.time)];
    const title = element("div", "", element("b", "", vessel.name), element("span", "badge", scan?.line.status ?? "no result"));
    card.className = `vessel card ${statusOf(scan)}`;
    card.setAttribute("aria-pressed", vessel === state.vessel);
    card.replaceChildren(title, ...(scan ? describeScan(scan) : []));
  });
}

function obstacleRow(obstacle) {
  const cells = [obstacle.id, className(obstacle), figure(obstacle.range, 1), figure(obstacle.speed, 1), figure(obstacle.cpa_m, 1)];
  const row = element("tr", obstacle.moving ? "moving" : "", ...cells.map((text) => element("td", "", text)));
  row.title = `${figure(obstacle.length, 1)} × ${figure(obstacle.width, 1)} m, seen by ${obstacle.seen_by?.join(", ") ?? "–"}`;
  return row;
}

function drawList() {
  const scan = scanAt(state.vessel, state.time);
  const obstacles = (scan?.line.obstacles ?? []).map((each) => ({ ...each, range: Math.hypot(each.x, each.y) }));
  const notes = {
    ok: obstacles.length ? "" : "No obstacles in sight.",
    degraded: obstacles.length ? "" : "None reported, but perception is degraded.",
    blind: "Blind: there may be obstacles that are not listed.",
    silent: "No result at this time: nothing is known.",
  };
  byId("list-title").textContent = `Obstacles reported by ${state.vessel.name}`;
  byId("obstacles").replaceChildren(...obstacles.sort((a, b) => a.range - b.range).map(obstacleRow));
  byId("list-note").textContent = notes[statusOf(scan)];
}

function drawRejectedKey() {
  const reasons = Object.keys(REJECTIONS).filter((why) => run.scans.some((scan) => why in scan.rejected));
  const items = reasons.map((why) => {
    const item = element("li", "", REJECTIONS[why][1]);
    item.style.setProperty("--colour", REJECTIONS[why][0]);
    return item;
  });
  byId("rejected-key").replaceChildren(...(items.length ? ["Rejected as", ...items] : []));
}

function wirePanel() {
  drawRejectedKey();
  for (const vessel of run.vessels) {
    const card = element("button", "");
    card.style.setProperty("--colour", vessel.colour);
    card.onclick = () => update({ vessel });
    byId("vessels").append(card);
  }
}
