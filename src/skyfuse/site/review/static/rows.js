// Draws the list of events.

import { $, clock, colours, counted, day, fileAt, lasted, make, redraw, verdictOf } from "./common.js";
import { list, open, select, selectAll, showOlder } from "./list.js";

const rows = new Map();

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
    const button = make("button.summary", { onclick: () => open(rows.get(id).event) });
    rows.set(id, { box, button, item: make("li", { "data-id": id }, make("label.tick", {}, box), button) });
  }
  const row = Object.assign(rows.get(id), { event });
  redraw(row.button, [event, colours.get(event.review ?? event.label)], () => summary(event));
  row.box.checked = list.selected.has(id);
  row.item.ariaCurrent = id === list.current?.id ? "true" : null;
  return row.item;
}

export function drawRows() {
  const listed = new Set(list.events.map(({ id }) => id));
  for (const [id, { item }] of rows) if (!listed.has(id) && rows.delete(id)) item.remove();
  const shown = $("#list");
  // Rows stay where they are, or they would lose the focus.
  let next = shown.firstChild;
  for (const item of list.events.map(rowOf)) {
    if (item === next) next = next.nextSibling;
    else shown.insertBefore(item, next);
  }
  const { size } = list.selected;
  $("#count").textContent = list.total === null ? "" : (size ? `${size} selected of ` : "") + counted(list.total, "event");
  $("#none").hidden = list.total !== 0;
  $("#more").hidden = !list.more;
  Object.assign($("#all"), { checked: size > 0, indeterminate: size > 0 && size < list.events.length });
  document.body.classList.toggle("selecting", size > 0);
  document.body.classList.toggle("reading", list.reading);
}

list.addEventListener("step", () => rows.get(list.current.id)?.item.scrollIntoView({ block: "nearest" }));
$("#zone").textContent = `Times in ${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
$("#all").addEventListener("click", () => selectAll());
$("#more").addEventListener("click", showOlder);
