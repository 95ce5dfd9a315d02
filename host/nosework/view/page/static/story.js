"use strict";
// What is known of the run. Every list holds rows that begin with their time, in order.

const MOST_LIVE_POSES = 40000;
const MOST_LIVE_NOTES = 200;

/** How many rows have a time up to `t`. */
function countUpTo(rows, t) {
  let low = 0, high = rows.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle][0] <= t) low = middle + 1;
    else high = middle;
  }
  return low;
}

function rowAt(rows, t) {
  return rows[countUpTo(rows, t) - 1];
}

class Story {
  constructor(whole) {
    Object.assign(this, whole.intro, { summary: whole.summary, beside: whole.beside });
    Object.assign(this, { end: 0, statuses: [], notes: [], maps: [] });
    this.paths = new Map(this.robots.map((name) => [name, []]));
    this.readings = new Map(this.robots.map((name) => [name, []]));
    this.add(whole);
  }

  add(more) {
    this.end = more.end ?? this.end;
    for (const kind of ["paths", "readings"]) {
      for (const [name, rows] of Object.entries(more[kind] ?? {})) {
        this[kind].set(name, this[kind].get(name).concat(rows));
      }
    }
    for (const kind of ["statuses", "notes", "maps"]) this[kind] = this[kind].concat(more[kind] ?? []);
    if (this.live) this.forget();
  }

  forget() {
    this.statuses = this.statuses.slice(-1);
    this.maps = this.maps.slice(-1);
    this.notes = this.notes.slice(-MOST_LIVE_NOTES);
    for (const name of this.robots) {
      const readings = this.readings.get(name), path = this.paths.get(name);
      readings.splice(0, countUpTo(readings, this.end - this.traceSeconds));
      if (path.length > MOST_LIVE_POSES) this.paths.set(name, path.filter((_, index) => index % 2));
    }
  }

  sceneAt(t) {
    return rowAt(this.maps, t)?.[1] ?? this.plan;
  }

  statusAt(t) {
    return rowAt(this.statuses, t)?.[1];
  }

  colourOf(name) {
    return this.colours.paths[this.robots.indexOf(name) % this.colours.paths.length];
  }
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(colour, className = "") {
  return element("i", { className: `swatch ${className}`, style: colour && `background: ${colour}` });
}

/** A canvas's context, cleared and scaled so that its units are CSS pixels. */
function freshContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { lineJoin: "round", lineCap: "round", font: "11px system-ui, sans-serif" });
  return pen;
}
