// Keeps the page up to date, and binds its keys.

import { $, NOTHING, colours, counted, get } from "./common.js";
import { showEvent } from "./detail.js";
import { list, load, offerNames, select, selectAll, step } from "./list.js";
import { chosen, inTurn, labelKeys, mark, offerLabels, undo } from "./marking.js";
import { showSources } from "./sources.js";
import { offerTeaching, showTeaching } from "./teaching.js";

const EVERY_MS = 2000;
const phone = matchMedia("(max-width: 820px)");
const places = new Set();
let model;

function showCurrent(again) {
  const isOpen = !phone.matches || document.body.classList.contains("reading");
  showEvent(isOpen && list.events.find(({ id }) => id === list.current), again);
  const { length } = chosen();
  $("#actions").hidden = !length;
  $("#subject").textContent = list.selected.size ? `What were these ${counted(length, "event")}?` : "What was it?";
}

async function learnNames() {
  const names = await get("names");
  names.labels.forEach(([label, colour]) => colours.set(label, colour));
  names.sources.forEach((name) => places.add(name));
  offerNames(names);
  offerLabels();
}

const isKnown = (event) => colours.has(event.review ?? event.label) && places.has(event.sky);

async function refresh() {
  try {
    const state = await get("state");
    if (model !== state.models[0] || !list.events.every(isKnown)) await learnNames();
    model = state.models[0];
    const watching = state.watched ? `Watching ${counted(state.sources.length, "source")}` : "Not watching";
    $("#status").textContent = `${watching} · ${model}`;
    showSources(state.sources, state.watched);
    showTeaching(state);
    await load();
    showCurrent(true);
    $("#offline").hidden = true;
  } catch {
    $("#offline").hidden = false;
  }
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, EVERY_MS);
}

function close() {
  document.body.classList.remove("reading");
  selectAll(false);
}

const KEYS = {
  c: () => mark(),
  n: () => mark(NOTHING),
  u: undo,
  j: () => step(1),
  k: () => step(-1),
  arrowdown: () => step(1),
  arrowup: () => step(-1),
  x: () => list.current && select(list.current),
  a: () => selectAll(),
  l: () => $("#new-label input").focus(),
  escape: close,
};

document.addEventListener("keydown", (press) => {
  const key = press.key.toLowerCase();
  if (press.target.matches("select, input:not([type=checkbox])")) return key === "escape" && press.target.blur();
  if (press.ctrlKey || press.metaKey || press.altKey || $("dialog[open]")) return;
  const action = labelKeys.has(key) ? () => mark(labelKeys.get(key)) : KEYS[key];
  if (!action) return;
  press.preventDefault();
  // A key that is held down must not review what no one has seen.
  if (!press.repeat || /^(j|k|arrow)/.test(key)) inTurn(action);
});
document.querySelectorAll("dialog").forEach((each) => $(".cancel", each).addEventListener("click", () => each.close()));
$("#close").addEventListener("click", close);
list.addEventListener("change", () => showCurrent(false));
offerTeaching(refresh);
poll();
