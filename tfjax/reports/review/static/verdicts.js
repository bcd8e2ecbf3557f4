// The user's verdicts: where they are kept, and the annotations that they become.
// A verdict is the label that an event should have, REJECTED, or null while there is none.
"use strict";

const REJECTED = "";
const LEAST_SPAN = 0.001; // An annotated span cannot be a point.

// Each value has its own entry, so that two tabs cannot overwrite each other's work.
const store = {
  unsaved: new Map(), // What the browser refused to keep.
  get(name) {
    if (this.unsaved.has(name)) return this.unsaved.get(name);
    try {
      return localStorage.getItem(`tfjax ${REVIEW.key} ${name}`);
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(`tfjax ${REVIEW.key} ${name}`);
      else localStorage.setItem(`tfjax ${REVIEW.key} ${name}`, value);
      this.unsaved.delete(name);
    } catch {
      this.unsaved.set(name, value);
    }
  },
};

function readVerdicts() {
  for (const event of REVIEW.events) event.verdict = store.get(event.key);
}

function setVerdict(event, verdict) {
  event.verdict = verdict;
  store.set(event.key, verdict);
}

function stateOf({ verdict, label }) {
  if (verdict === null) return "open";
  if (verdict === REJECTED) return "rejected";
  return verdict === label ? "accepted" : "relabelled";
}

function judgedEvents() {
  return REVIEW.events.filter((event) => event.verdict !== null);
}

// How many open events lie partly in a judged stretch, where training would take them to be absent.
function openOverlaps() {
  const overlapping = new Set();
  let sounding = [];
  for (const event of REVIEW.events) { // They are in the order of their files and their starts.
    sounding = sounding.filter((other) => other.path === event.path && other.end > event.start);
    for (const other of sounding) {
      if ((other.verdict === null) !== (event.verdict === null)) overlapping.add(other.verdict === null ? other : event);
    }
    sounding.push(event);
  }
  return overlapping.size;
}

// As in all of tfjax's tables, text that a spreadsheet would run as a formula gets a leading apostrophe.
function csvCell(value) {
  if (typeof value === "number") return String(value);
  const text = /^[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// A manifest, in which each judged event's own span is annotated, and holds the event unless that was rejected.
function annotations() {
  const rows = [["path", "start", "end", "label"]];
  for (const { path, start, end, verdict } of judgedEvents()) {
    rows.push([path, start, end > start ? end : start + LEAST_SPAN, REVIEW.annotated]);
    if (verdict !== REJECTED) rows.push([path, start, end, verdict]);
  }
  return rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("");
}
