// Gives the selected events, or else the one that is shown, their labels, and takes that back.

import { $, DOUBLE_TAP_MS, NOTHING, colours, counted, make, phone, post, redraw, spoken, tinted, unsaved } from "./common.js";
import { whenShown } from "./detail.js";
import { deselect, list, relabel, show, step } from "./list.js";
import { askToOverwrite } from "./question.js";

const TOAST_MS = 8000;
const SLOW_MS = 400;
const CONFLICT = 409;
const undoing = [];
let timer;
let turn = Promise.resolve();
let held = null;

export const labelKeys = new Map();
const byId = (events, value) => Object.fromEntries(events.map((event) => [event.id, value(event)]));

export function chosen() {
  if (list.selected.size) return list.events.filter(({ id }) => list.selected.has(id));
  return list.current && (list.reading || !phone.matches) ? [list.current] : [];
}

/** What went well fades. What is under way, or went wrong, stays until it is tapped or replaced. */
function toast(text, fades = false) {
  $("#toast span").textContent = text;
  $("#undo").hidden = !undoing.length;
  $("#toast").hidden = false;
  clearTimeout(timer);
  if (fades) timer = setTimeout(() => ($("#toast").hidden = true), TOAST_MS);
}

const report = (text) => toast(text, true);

/** Saves go in the order in which they were asked for. */
const inTurn = (work) => (turn = turn.then(work).catch((error) => toast(unsaved(error))));

/** When the page changes by itself what a verdict would apply to, it takes none until that has been on show for a moment. */
async function hold(change) {
  const own = (held = Symbol());
  document.body.classList.add("held");
  await change;
  await whenShown();
  setTimeout(() => held === own && release(), DOUBLE_TAP_MS);
}

/** What the user has chosen, they have seen. */
export function release() {
  held = null;
  document.body.classList.remove("held");
}

/** Returns the server's answer, or null if the user would rather keep what someone else has said. */
async function save(labels, seen) {
  while (Object.keys(labels).length) {
    const slow = setTimeout(toast, SLOW_MS, "Saving…");
    try {
      return await relabel(() => post("reviews", { labels, seen }).finally(() => clearTimeout(slow)));
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      labels = await askToOverwrite(labels, error.conflicts, true);
      seen = { ...seen, ...error.conflicts };
    }
  }
  report("Nothing was changed");
  return null;
}

/**
 * Without a label, the one that each event shows is confirmed, and null clears its review.
 * What it applies to is settled at once, however long the save must wait. Resolves to whether it was saved.
 */
export async function mark(label) {
  const events = chosen().map((event) => ({ ...event }));
  if (!events.length || held) return false;
  const isBulk = list.selected.size > 0;
  const seen = byId(events, (event) => (isBulk ? event.review : list.seen));
  let labels = byId(events, (event) => (label === undefined ? (event.review ?? event.label) : label));
  const standing = events.filter(({ id, review }) => review && review !== labels[id]);
  if (label === null && !standing.length) return false;
  let saved = false;
  const work = inTurn(async () => {
    if (isBulk && standing.length) labels = await askToOverwrite(labels, byId(standing, ({ review }) => review), false);
    const answer = await save(labels, seen);
    if (!answer) return;
    saved = true;
    undoing.push({ ...answer, first: events.find(({ id }) => Object.hasOwn(labels, id)) });
    const given = label === null ? Object.values(answer.undo).filter(Boolean) : Object.values(answer.labels);
    const what = label ? `marked as ${spoken(given[0])}` : label === null ? "cleared" : "confirmed";
    report(`${counted(given.length, "event")} ${what}`);
    if (isBulk) {
      deselect(events);
      hold();
    } else if (label !== null && list.current?.id === events[0].id) await moveOn();
  });
  if (label !== null || isBulk) hold(work);
  await work;
  return saved;
}

function moveOn() {
  const moved = step(1);
  hold(moved);
  return moved;
}

export const undo = () =>
  inTurn(async () => {
    const last = undoing.at(-1);
    if (!last) return;
    const answer = await save(last.undo, last.labels);
    undoing.pop();
    if (!answer) return report("Nothing was changed");
    const { first } = last;
    if (Object.hasOwn(answer.labels, first.id)) show({ ...first, review: answer.labels[first.id] });
    release();
    report(`Undone for ${counted(Object.keys(answer.labels).length, "event")}`);
  });

export function offerLabels(keys) {
  labelKeys.clear();
  Object.entries(keys).forEach((pair) => labelKeys.set(...pair));
  const keyOf = (label) => Object.keys(keys).find((key) => keys[key] === label);
  const button = (kind, text, key, label) => make(kind, { onclick: () => mark(label) }, text, key && make("kbd", {}, key));
  const named = (label) => make("span.key", { style: tinted(label) }, label);
  const targets = [...colours.keys()].filter((label) => label !== NOTHING);
  redraw($("#verdicts"), [keys, targets], () => [
    button("button.main", "Confirm", "C"),
    button("button", "Nothing", "N", NOTHING),
    ...targets.map((label) => button("button", named(label), keyOf(label), label)),
  ]);
}

export function showActions() {
  const events = chosen();
  const { current, seen, selected } = list;
  const isChanged = Boolean(current) && !selected.size && current.review !== seen;
  // A field that is hidden loses the focus, and what is being typed would go on as shortcuts.
  $("#actions").hidden = !events.length && document.activeElement !== $("#new-label input");
  $("#subject").textContent = selected.size > 1 ? `What were these ${counted(events.length, "event")}?` : "What was it?";
  $("#clear").hidden = !events.some(({ review }) => review);
  $("#elsewhere").hidden = !isChanged;
  if (isChanged) $("#elsewhere").textContent = `Someone else has ${current.review ? `marked this as ${spoken(current.review)}` : "cleared its review"}.`;
}

list.addEventListener("chosen", release);
list.addEventListener("left", () => {
  hold();
  report("Some of the selected events no longer fit the filters, and have left the list");
});
$("#toast span").addEventListener("click", () => ($("#toast").hidden = true));
$("#undo").addEventListener("click", undo);
$("#clear").addEventListener("click", () => mark(null));
$("#new-label").addEventListener("submit", async (submit) => {
  submit.preventDefault();
  if (held) return report("Not marked, since the page was moving on. Check the event, and send the label again.");
  // At once: after a slow save, the user may be typing the next label.
  const { text } = submit.target.elements;
  const { value } = text;
  text.value = "";
  text.blur();
  if (await mark(value)) return;
  text.value ||= value;
  text.focus();
});
