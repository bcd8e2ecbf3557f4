// Shows the events, and takes the user's verdicts. Labels and paths reach the page only as textContent.
"use strict";

const PAGE = 48; // The cards that exist at a time.
const CHOICES = ["class", "show", "order"];
const ORDERS = {
  rising: (a, b) => (a.probability ?? 1) - (b.probability ?? 1),
  falling: (a, b) => (b.probability ?? 1) - (a.probability ?? 1),
  time: () => 0,
};

const $ = (id) => document.getElementById(id);
const cards = new Map(); // For each event on the page, its element.
const changes = []; // Events, each with the verdict that it had before.
let listed = []; // The events that the choices let through. One that is then judged stays, so that it can be seen.
let place = 0;
let playing = null;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function say(text) {
  Object.assign($("message"), { textContent: text, hidden: !text });
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function clock(seconds) {
  const time = new Date(Math.round(seconds * 100) * 10).toISOString();
  return `${Math.floor(seconds / 3600 + 1e-6)}:${time.slice(14, 22)}`;
}

function makeCard(event) {
  const card = $("card").content.firstElementChild.cloneNode(true);
  const part = (name) => card.querySelector(name);
  const [first, last] = event.shown;
  const percent = (seconds) => `${(100 * seconds) / (last - first)}%`;
  const cut = event.end > last + 0.01 ? `, shown to ${clock(last)}` : "";
  part(".label").textContent = event.label;
  part(".probability").textContent = event.probability?.toFixed(2) ?? "";
  part(".where").textContent = `${event.path.split(/[\\/]/).slice(-2).join("/")}, ${clock(event.start)} to ${clock(event.end)}${cut}`;
  part(".where").title = event.path;
  part(".top").textContent = `${event.top_hz / 1000} kHz`;
  part(".length").textContent = `${(last - first).toFixed(1)} s`;
  part("img").src = `clips/${event.clip}.jpg`;
  Object.assign(part(".span").style, { left: percent(event.start - first), width: percent(event.end - event.start) });
  card.addEventListener("focusin", () => select(listed.indexOf(event)));
  card.addEventListener("click", ({ target }) => {
    select(listed.indexOf(event));
    ACTIONS[target.closest(".picture") ? "play" : target.dataset.action]?.();
  });
  return card;
}

function showVerdicts() {
  for (const [event, card] of cards) {
    const state = (card.dataset.state = stateOf(event));
    card.querySelector(".verdict").textContent = { open: "", relabelled: `→ ${event.verdict}` }[state] ?? state;
    card.querySelector("[data-action=clear]").disabled = state === "open";
  }
  const judged = judgedEvents().length;
  $("count").textContent = `${judged} of ${REVIEW.events.length} judged`;
  $("download").disabled = !judged;
}

// Makes an event the current one, and turns to its page.
function select(index) {
  place = Math.max(Math.min(index, listed.length - 1), 0);
  const first = place - (place % PAGE);
  if (!cards.has(listed[place])) {
    cards.clear();
    for (const event of listed.slice(first, first + PAGE)) cards.set(event, makeCard(event));
    $("cards").replaceChildren(...cards.values());
    showVerdicts();
  }
  for (const [event, card] of cards) card.ariaCurrent = event === listed[place] ? "true" : null;
  $("place").textContent = listed.length ? `${first + 1} to ${first + cards.size} of ${listed.length}` : "No such events";
  $("previous").disabled = first === 0;
  $("next").disabled = first + PAGE >= listed.length;
}

function moveTo(index, withSound = $("autoplay").checked) {
  const before = listed[place];
  select(index);
  cards.get(listed[place])?.focus({ preventScroll: true });
  cards.get(listed[place])?.scrollIntoView({ block: "nearest" });
  if (withSound && listed[place] !== before) play();
}

// Applies the choices, and starts at the first event that is still open.
function list() {
  const [label, state, order] = CHOICES.map((id) => $(id).value);
  listed = REVIEW.events
    .filter((event) => (!label || event.label === label) && (!state || stateOf(event) === state))
    .sort(ORDERS[order]);
  cards.clear();
  select(listed.findIndex((event) => event.verdict === null));
}

function play() {
  playing = listed[place];
  $("player").src = `clips/${playing.clip}.wav`;
  $("player").play().catch(() => {}); // The next sound may interrupt it. A missing file is the player's error event.
}

function moveCursor() {
  const { paused, currentTime, duration } = $("player");
  for (const [event, card] of cards) {
    card.querySelector(".cursor").style.left = event === playing && !paused ? `${(100 * currentTime) / duration}%` : "";
  }
  if (!paused) requestAnimationFrame(moveCursor);
}

function record(event, verdict) {
  setVerdict(event, verdict);
  showVerdicts();
  say(store.unsaved.size ? "This browser is not keeping your work. Download it before you close the page." : "");
}

function judge(verdict) {
  changes.push([listed[place], listed[place].verdict]);
  record(listed[place], verdict);
  if (verdict !== null) moveTo(place + 1);
}

function undo() {
  if (!changes.length) return;
  const [event, verdict] = changes.pop();
  record(event, verdict);
  if (listed.includes(event)) moveTo(listed.indexOf(event));
}

function knownLabels() {
  const labels = REVIEW.events.flatMap((event) => [event.label, event.verdict]).filter(Boolean);
  return [...new Set(labels)].sort((a, b) => a.localeCompare(b));
}

// Offers the labels that start with what is typed. Enter takes the only one, or else the text itself.
function offerLabels() {
  const typed = $("typed").value.normalize().replace(/[\s\p{Cc}]+/gu, " ").trim();
  const offered = knownLabels().filter((label) => label.toLowerCase().startsWith(typed.toLowerCase()));
  const chosen = typed && offered.length === 1 ? offered[0] : typed;
  const isNew = typed && !offered.includes(typed) && typed.toLowerCase() !== REVIEW.annotated;
  const buttons = [...offered, ...(isNew ? [typed] : [])].map((label) =>
    Object.assign(element("button", offered.includes(label) ? label : `New class: ${label}`), { value: label }),
  );
  $("labels").replaceChildren(...buttons);
  Object.assign($("confirm"), { value: chosen, disabled: !buttons.some((button) => button.value === chosen) });
}

function download() {
  if (!judgedEvents().length) return;
  const url = URL.createObjectURL(new Blob([annotations()], { type: "text/csv" }));
  Object.assign(element("a", ""), { href: url, download: "reviewed.csv" }).click();
  const open = openOverlaps();
  say(open ? `Judged stretches overlap ${counted(open, "event")} with no verdict, which training takes to be absent there.` : "");
}

const ACTIONS = {
  play: () => (playing === listed[place] && !$("player").paused ? $("player").pause() : play()),
  accept: () => judge(listed[place].label),
  reject: () => judge(REJECTED),
  clear: () => judge(null),
  relabel() {
    $("typed").value = "";
    offerLabels();
    $("relabel").showModal();
  },
  forward: () => moveTo(place + 1),
  back: () => moveTo(place - 1),
  undo,
  download,
};
const KEYS = {
  " ": "play", a: "accept", r: "reject", l: "relabel", u: "undo", d: "download", backspace: "clear", delete: "clear",
  arrowright: "forward", arrowdown: "forward", j: "forward", arrowleft: "back", arrowup: "back", k: "back",
};

function onKey(press) {
  const { key, target } = press;
  const action = KEYS[key.toLowerCase()];
  if (!action || press.ctrlKey || press.metaKey || press.altKey || $("relabel").open) return;
  // A control that has the focus keeps the keys that work it.
  if (target.matches("select") ? !/^[a-z]$/i.test(key) : key === " " && target.matches("button, input, summary")) return;
  press.preventDefault();
  const isHeld = press.repeat && !["forward", "back"].includes(action); // It would judge events unheard.
  if (!isHeld && (listed.length || ["undo", "download"].includes(action))) ACTIONS[action]();
}

function showProblems() {
  const count = counted(REVIEW.problems.length, "recording");
  $("problems").hidden = !REVIEW.problems.length;
  $("problems").querySelector("summary").textContent = `Left out, as moved or unreadable: ${count}`;
  $("problems").querySelector("ul").replaceChildren(...REVIEW.problems.map((text) => element("li", text)));
}

function start() {
  document.title = $("title").textContent = `Review of ${REVIEW.title}`;
  showProblems();
  for (const label of knownLabels()) $("class").add(new Option(label, label));
  if (REVIEW.events.every((event) => event.probability === null)) {
    Object.assign($("order"), { value: "time", disabled: true, title: "The table gives no probabilities" });
  }
  for (const id of CHOICES) {
    if (!$(id).disabled && [...$(id).options].some(({ value }) => value === store.get(id))) $(id).value = store.get(id);
    $(id).addEventListener("change", () => {
      store.set(id, $(id).value);
      list();
    });
  }
  $("autoplay").checked = store.get("autoplay") !== "false";
  $("autoplay").addEventListener("change", () => store.set("autoplay", String($("autoplay").checked)));
  $("previous").addEventListener("click", () => moveTo(place - (place % PAGE) - PAGE, false));
  $("next").addEventListener("click", () => moveTo(place - (place % PAGE) + PAGE, false));
  $("download").addEventListener("click", download);
  $("typed").addEventListener("input", offerLabels);
  $("cancel").addEventListener("click", () => $("relabel").close());
  $("relabel").addEventListener("submit", (submit) => {
    submit.preventDefault();
    $("relabel").close();
    judge(submit.submitter.value);
  });
  $("player").addEventListener("playing", moveCursor);
  $("player").addEventListener("error", () => say("This sound cannot be played. Keep the folder clips beside the page."));
  addEventListener("keydown", onKey);
  addEventListener("storage", () => { // Another tab has judged something.
    readVerdicts();
    showVerdicts();
  });
  addEventListener("beforeunload", (leaving) => store.unsaved.size && leaving.preventDefault());
  readVerdicts();
  list();
  if (place) moveTo(place, false);
}

start();
