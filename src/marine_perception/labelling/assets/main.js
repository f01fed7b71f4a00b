// Ties the list, the pictures, the map and the keys together.

const byId = (id) => document.getElementById(id);
const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const names = new Names();
const chart = new Chart(byId("chart"), names);
let [current, marking, notice] = [0, false, ""];

const thumbnails = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    drawView(target, DATA.things[target.dataset.index], 2, true);
    thumbnails.unobserve(target);
  }
});

function show(index = current) {
  current = Math.max(Math.min(index, names.rows.length - 1), 0);
  showList();
  showThing(names.rows[current], DATA.things[current]);
  const named = names.rows.slice(0, DATA.things.length).filter((row) => row.class).length;
  byId("progress").textContent = `${named} of ${DATA.things.length} named`;
  byId("state").textContent = notice || (names.unsaved ? "Not saved yet" : "");
  byId("add").ariaPressed = marking;
  byId("chart").style.cursor = marking ? "crosshair" : "grab";
  byId("hint").textContent = marking
    ? "Click the object, or drag from end to end of a long one. Then give it a class. Esc cancels."
    : names.rows[current]?.radius_m
      ? "If this object moves, Shift-click more places along its path."
      : "White returns belong to no track. Click a track to choose it, drag to move the map, and scroll to zoom.";
  notice = "";
  chart.select(current);
  chart.draw();
}

function showList() {
  const list = byId("list");
  while (list.children.length > names.rows.length) list.lastChild.remove();
  names.rows.forEach((row, index) => {
    const item = list.children[index] ?? list.appendChild(listItem(index));
    item.querySelector("b").textContent = `${row.track} ${row.class}`;
    item.querySelector("small").textContent = !row.class && row.guess ? `${row.guess}?` : "";
    item.style.setProperty("--kind", colourOf(row.class));
    item.ariaCurrent = index === current;
  });
  list.children[current]?.scrollIntoView({ block: "nearest" });
}

function listItem(index) {
  const canvas = make("canvas");
  canvas.dataset.index = index;
  thumbnails.observe(canvas);
  return make("li", { onclick: (event) => choose(index, event) }, canvas, make("div", {}, make("b"), make("small")));
}

function showThing(row, thing) {
  byId("title").textContent = row ? `Track ${row.track}: ${row.class || "no name"}` : "No track was found";
  byId("facts").textContent = thing ? facts(thing) : !row ? "" : row.radius_m ? "The returns within the mark on the map." : "This row finds no track here.";
  byId("side-caption").textContent = thing?.small ? "From the side, as the LiDAR saw it" : "From the side";
  byId("accept").replaceChildren(row?.guess ? `Accept the model's guess: ${row.guess} ` : "The model has no guess ", make("kbd", {}, "Enter"));
  byId("accept").disabled = !row?.guess;
  for (const button of byId("classes").children) button.ariaPressed = button.value === row?.class;
  const sized = row?.radius_m ? ["radius_m"] : /boat|ship/.test(row?.class) ? ["length_m", "width_m"] : [];
  byId("sizes").replaceChildren(...sized.map((column) => sizeField(row, column)));
  drawView(byId("side"), thing, 2);
  drawView(byId("top"), thing, 1);
}

function facts(thing) {
  const [[x0, x1], [y0, y1], [, top]] = bounds(thing);
  const size = `${(x1 - x0).toFixed(1)} by ${(y1 - y0).toFixed(1)} m, ${top.toFixed(1)} m high`;
  return `${size}; ${thing.moving ? "moving" : "at rest"}; seen in ${thing.scans} scans over ${thing.seconds} s`;
}

function sizeField(row, column) {
  const [index, max] = [current, { radius_m: 1000, length_m: 500, width_m: 150 }[column]];
  const input = make("input", { type: "number", min: 0.05, max, step: "any", value: row[column], placeholder: "fitted" });
  input.required = column === "radius_m";
  input.onchange = () => {
    if (input.reportValidity()) names.set(index, column, input.value);
    byId("state").textContent = "Not saved yet";
    chart.draw();
  };
  return make("label", {}, `${column.replace("_m", "")}, m`, input);
}

function choose(index, event) {
  if (index < 0) return;
  if (event.shiftKey) names.join(current, index);
  show(event.shiftKey ? current : index);
}

// Goes on to the next track that has no name. A mark stays chosen, so that its radius can be set.
function name(kind) {
  if (!kind || !names.rows.length) return;
  names.set(current, "class", kind);
  const next = names.rows.findIndex((row, index) => index > current && !row.class);
  show(next < 0 || current >= DATA.things.length ? current : next);
}

async function save() {
  document.activeElement.blur();
  try {
    notice = (await names.save()) ? "Saved" : "Downloaded: move it over the old names.csv, or give it as --names";
  } catch (error) {
    notice = error.name === "AbortError" ? "" : `Not saved: ${error.message}`;
  }
  show();
}

const ACTIONS = {
  accept: [["Enter"], () => name(names.rows[current]?.guess)],
  skip: [["ArrowDown", "ArrowRight", " "], () => show(current + 1)],
  back: [["ArrowUp", "ArrowLeft"], () => show(current - 1)],
  clear: [["Delete", "Backspace"], () => (names.rows.length && names.clear(current), show())],
  undo: [["z"], () => (names.undo(), show())],
  add: [["a"], () => ((marking = !marking && DATA.scans.length > 0), show())],
  cancel: [["Escape"], () => ((marking = false), show())],
  fit: [["f"], () => (chart.fit(), chart.draw())],
  save: [[], save],
};
for (const [id, [, act]] of Object.entries(ACTIONS)) byId(id)?.addEventListener("click", act);
KINDS.forEach((kind, index) => {
  const button = make("button", { value: kind, onclick: () => name(kind) }, make("kbd", {}, String((index + 1) % 10)), ` ${kind}`);
  button.style.setProperty("--kind", COLOURS[kind]);
  byId("classes").append(button);
});

// A button that was clicked gives up the focus, or Enter would press it again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
addEventListener("keydown", (event) => {
  const [key, control] = [event.key.length === 1 ? event.key.toLowerCase() : event.key, event.ctrlKey || event.metaKey];
  const typing = event.target.matches("input");
  if (typing && key === "Enter") return event.target.blur();
  if (event.target.matches("button") && ["Enter", " "].includes(key)) return;
  const digit = /^(Digit|Numpad)\d$/.test(event.code) && (() => name(KINDS[(Number(event.code.at(-1)) + 9) % 10]));
  const plain = Object.values(ACTIONS).find(([keys]) => keys.includes(key))?.[1] ?? digit;
  const act = control && key === "s" ? save : !typing && !event.altKey && (!control || key === "z") && plain;
  if (!act) return;
  event.preventDefault();
  act();
});

let press = null;
chart.canvas.onpointerdown = (event) => {
  press = { point: chart.toMap(event), x: event.offsetX, y: event.offsetY, dragged: false };
  chart.canvas.setPointerCapture(event.pointerId);
};
chart.canvas.onpointermove = (event) => {
  if (!press || !(press.dragged ||= Math.hypot(event.offsetX - press.x, event.offsetY - press.y) > 5)) return;
  if (marking) chart.sketch = [press.point, chart.toMap(event)];
  else chart.hold(press.point, event);
  chart.draw();
};
chart.canvas.onpointerup = (event) => {
  if (!press) return;
  const [{ point, dragged }, row] = [press, names.rows[current]];
  press = chart.sketch = null;
  if (marking) {
    marking = false;
    show(names.add(chart.cellsOf(point, dragged ? chart.toMap(event) : point)));
  } else if (!dragged && event.shiftKey && row?.radius_m) {
    const { vessel, time_s, x_m, y_m } = chart.cellsOf(point, point);
    show(names.add({ ...row, vessel, time_s, x_m, y_m }));
  } else if (!dragged) {
    choose(chart.pick(point), event);
  }
};
chart.canvas.onwheel = (event) => {
  event.preventDefault();
  const point = chart.toMap(event);
  chart.scale = Math.min(Math.max(chart.scale * 1.0015 ** -event.deltaY, 0.005), 200);
  chart.hold(point, event);
  chart.draw();
};

addEventListener("resize", () => show());
addEventListener("beforeunload", (event) => names.unsaved && event.preventDefault());
byId("next").textContent = `Save over names.csv in ${DATA.folder}, then run the label command again.`;
show(Math.max(names.rows.findIndex((row) => !row.class), 0));
