// The rows of the names file as they stand, with undo. The first are the proposed tracks, in order.

const DATA = JSON.parse(document.getElementById("data").textContent);
const COLOURS = {
  sphere_buoy: "#ff7a59", cylinder_buoy: "#3fd68c", usv: "#4da3ff", [DATA.small_craft]: "#ffd23f", cargo_ship: "#c792ea",
  engineering_ship: "#ff8fc7", tour_boat: "#5fe0e0", shore: "#d9c593", other: "#b0b8c4", clutter: "#6b7686",
};
const KINDS = Object.keys(COLOURS);
const colourOf = (kind) => COLOURS[kind] ?? (kind ? COLOURS[DATA.small_craft] : null);

class Names {
  constructor() {
    this.past = [];
    this.saved = JSON.stringify(DATA.rows);
    this.rows = JSON.parse(Names.stored((store) => store.getItem(DATA.key)) ?? this.saved);
    this.saved = Names.stored((store) => store.getItem(`${DATA.key} saved`)) ?? this.saved;
  }

  // A browser may refuse its storage to a local file. The page then works without it.
  static stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  get unsaved() {
    return JSON.stringify(this.rows) !== this.saved;
  }

  // The rows that are one thing with this one.
  mates(index) {
    return this.rows.filter((row) => row.track === this.rows[index].track);
  }

  change(edit) {
    this.past.push(JSON.stringify(this.rows));
    edit();
    this.keep();
  }

  undo() {
    if (this.past.length) this.rows = JSON.parse(this.past.pop());
    this.keep();
  }

  keep() {
    Names.stored((store) => store.setItem(DATA.key, JSON.stringify(this.rows)));
  }

  set(index, column, value) {
    this.change(() => this.mates(index).forEach((row) => (row[column] = value)));
  }

  // A mark is removed. A track loses its name, and leaves any that it was joined to.
  clear(index) {
    this.change(() => {
      if (index >= DATA.things.length) return this.rows.splice(index, 1);
      const row = this.rows[index];
      const others = this.mates(index).filter((mate) => mate !== row);
      const first = this.rows.indexOf(others[0]);
      const track = first < DATA.things.length ? String(first + 1) : this.newTrack();
      others.forEach((mate) => (mate.track = track));
      Object.assign(row, { track: String(index + 1), class: "", length_m: "", width_m: "" });
    });
  }

  join(index, other) {
    const { track, class: kind } = this.rows[index];
    const shared = { track, class: kind || this.rows[other].class };
    this.change(() => [...this.mates(index), ...this.mates(other)].forEach((row) => Object.assign(row, shared)));
  }

  add(cells) {
    const blank = Object.fromEntries(DATA.columns.map((column) => [column, ""]));
    this.change(() => this.rows.push({ ...blank, track: this.newTrack(), format_version: DATA.version, ...cells }));
    return this.rows.length - 1;
  }

  newTrack() {
    let count = 1;
    while (this.rows.some((row) => row.track === `added${count}`)) count += 1;
    return `added${count}`;
  }

  csv() {
    const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const lines = [DATA.columns, ...this.rows.map((row) => DATA.columns.map((column) => quoted(row[column])))];
    return lines.map((cells) => `${cells.join(",")}\n`).join("");
  }

  // Resolves to whether it went to a file of the user's choice, and not among the downloads.
  async save() {
    const [text, rows] = [this.csv(), JSON.stringify(this.rows)];
    this.file ??= await window.showSaveFilePicker?.({ suggestedName: "names.csv" }).catch((error) => {
      if (error.name === "AbortError") throw error; // Any other means that the browser forbids the dialog.
    });
    if (this.file) {
      const stream = await this.file.createWritable();
      await stream.write(text);
      await stream.close();
    } else {
      const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
      Object.assign(document.createElement("a"), { href, download: "names.csv" }).click();
    }
    this.saved = rows;
    Names.stored((store) => store.setItem(`${DATA.key} saved`, rows));
    return Boolean(this.file);
  }
}
