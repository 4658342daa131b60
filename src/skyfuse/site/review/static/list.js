// The filtered events, newest first, with the one that is shown and those that are selected.

import { $, clock, counted, day, fileAt, get, lasted, make, spoken, verdictOf } from "./common.js";

const filters = $("#filters");
const rows = new Map();
const newestFirst = (a, b) => b.start - a.start || (a.id < b.id ? 1 : -1);
let edition = 0; // An answer to an earlier one is out of date.
let total = 0;

export const list = Object.assign(new EventTarget(), { events: [], selected: new Set(), current: null });

function query() {
  const form = Object.fromEntries(new FormData(filters));
  const seconds = (text) => text && new Date(text).getTime() / 1000;
  const times =
    form.age === "between"
      ? { since: seconds(form.since), until: seconds(form.until) }
      : { since: form.age && Date.now() / 1000 - form.age };
  const all = { source: form.source, label: form.label, reviewed: form.reviewed, ...times };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
}

function summary(event) {
  const picture = event.snapshot && { src: fileAt("media", event.snapshot), loading: "lazy", alt: "" };
  const where = `${event.sources.join(" + ")} · ${event.sensors.join(" + ")} · ${lasted(event)}`;
  return [
    picture ? make("img.thumb", picture) : make("i.thumb"),
    make("span", {}, make("div", {}, ...verdictOf(event)), make("small", {}, where)),
    make("span.when", {}, clock(event.start), make("small", {}, day(event.start))),
  ];
}

function rowOf(event) {
  const { id } = event;
  if (!rows.has(id)) {
    const box = make("input", { type: "checkbox", "aria-label": "Select", onclick: (click) => select(id, click.shiftKey) });
    const button = make("button.summary", { onclick: () => open(id) });
    rows.set(id, { box, button, item: make("li", { "data-id": id }, make("label.tick", {}, box), button) });
  }
  const row = rows.get(id);
  const drawn = JSON.stringify(event);
  if (row.drawn !== drawn) row.button.replaceChildren(...summary(event));
  row.drawn = drawn;
  row.box.checked = list.selected.has(id);
  row.item.ariaCurrent = id === list.current ? "true" : null;
  return row.item;
}

function draw() {
  const shown = $("#list");
  // Rows stay where they are, or they would lose the focus.
  let next = shown.firstChild;
  for (const item of list.events.map(rowOf)) {
    if (item === next) next = next.nextSibling;
    else shown.insertBefore(item, next);
  }
  const { size } = list.selected;
  $("#count").textContent = (size ? `${size} selected of ` : "") + counted(total, "event");
  $("#none").hidden = list.events.length > 0;
  Object.assign($("#all"), { checked: size > 0, indeterminate: size > 0 && size < list.events.length });
  document.body.classList.toggle("selecting", size > 0);
  list.dispatchEvent(new Event("change"));
}

function clear() {
  Object.assign(list, { events: [], selected: new Set(), current: null });
  rows.clear();
  $("#list").replaceChildren();
}

/** An event that no longer fits the filters stays until they change, so that nothing jumps. */
export async function load(older = false) {
  const asked = edition;
  const last = older && list.events.at(-1);
  const page = await get("events", { ...query(), ...(last && { before_start: last.start, before_id: last.id }) });
  if (asked !== edition) return;
  const missedSome = !older && page.more && list.events.length && newestFirst(page.events.at(-1), list.events[0]) < 0;
  if (missedSome) clear();
  if (older || !list.events.length) $("#more").hidden = !page.more;
  else if (page.more && page.count > list.events.length) $("#more").hidden = false;
  const byId = new Map([...list.events, ...page.events].map((event) => [event.id, event]));
  list.events = [...byId.values()].sort(newestFirst);
  list.current ??= list.events[0]?.id;
  total = page.count;
  draw();
}

function open(id) {
  list.current = id;
  document.body.classList.add("reading");
  draw();
}

export function step(by) {
  const event = list.events[list.events.findIndex(({ id }) => id === list.current) + by];
  if (event) show(event.id);
  if (list.current === list.events.at(-1)?.id && !$("#more").hidden) load(true);
}

export function show(id) {
  if (!rows.has(id)) return;
  list.current = id;
  draw();
  rows.get(id).item.scrollIntoView({ block: "nearest" });
}

export function select(id, fromLast = false) {
  const places = [id, [...list.selected].at(-1)].map((own) => list.events.findIndex((each) => each.id === own));
  if (fromLast && places[1] >= 0) {
    list.events.slice(Math.min(...places), Math.max(...places) + 1).forEach((each) => list.selected.add(each.id));
  } else if (!list.selected.delete(id)) list.selected.add(id);
  draw();
}

export function selectAll(all = !list.selected.size) {
  list.selected = new Set(all ? list.events.map(({ id }) => id) : []);
  draw();
}

export function relabel(labels) {
  edition += 1;
  for (const event of list.events) if (event.id in labels) event.review = labels[event.id];
  selectAll(false);
}

export function offerNames({ labels, sources }) {
  const choices = { source: sources.map((name) => [name, name]), label: labels.map(([name]) => [name, spoken(name)]) };
  for (const [name, pairs] of Object.entries(choices)) {
    const menu = filters.elements[name];
    const { value } = menu;
    menu.replaceChildren(...[["", "any"], ...pairs].map(([own, text]) => new Option(text, own, false, own === value)));
  }
  for (const row of rows.values()) row.drawn = null;
}

filters.addEventListener("change", ({ target }) => {
  filters.querySelectorAll(".between").forEach((each) => (each.hidden = filters.elements.age.value !== "between"));
  if (target.matches("select")) target.blur(); // Or the next key would change it again.
  edition += 1;
  clear();
  load();
});
$("#all").addEventListener("click", () => selectAll());
$("#more").addEventListener("click", () => load(true));
