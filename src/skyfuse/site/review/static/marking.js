// Gives the selected events, or else the one that is shown, their labels, and takes that back.

import { $, NOTHING, colours, counted, make, post, spoken, tinted } from "./common.js";
import { list, relabel, show, step } from "./list.js";

const TOAST_MS = 8000;
const undoing = [];
let timer;
let turn = Promise.resolve();

export const labelKeys = new Map();
export const chosen = () => list.events.filter(({ id }) => (list.selected.size ? list.selected.has(id) : id === list.current));

function toast(text) {
  $("#toast span").textContent = text;
  $("#undo").hidden = !undoing.length;
  $("#toast").hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => ($("#toast").hidden = true), TOAST_MS);
}

/** Keys may come faster than answers, and each must meet the event that the last one led to. */
export function inTurn(work) {
  turn = turn.then(work).catch((error) => toast(`Not saved: ${error.message}`));
}

async function save(labels) {
  const answer = await post("reviews", { labels });
  relabel(answer.labels);
  return answer;
}

/** Without a label, each event's own is confirmed. */
export async function mark(label) {
  const events = chosen();
  if (!events.length) return;
  const moveOn = !list.selected.size;
  const { labels, undo } = await save(Object.fromEntries(events.map((event) => [event.id, label ?? event.label])));
  undoing.push(undo);
  const what = label ? `marked as ${spoken(labels[events[0].id])}` : "confirmed";
  toast(`${counted(events.length, "event")} ${what}`);
  if (moveOn) step(1);
}

export async function undo() {
  if (!undoing.length) return;
  await save(undoing.at(-1));
  const ids = Object.keys(undoing.pop());
  show(ids[0]);
  toast(`Undone for ${counted(ids.length, "event")}`);
}

export function offerLabels() {
  const button = (kind, text, key, label) =>
    make(kind, { onclick: () => inTurn(() => mark(label)) }, text, key && make("kbd", {}, key));
  const flying = [...colours.keys()].filter((label) => label !== NOTHING);
  labelKeys.clear();
  flying.slice(0, 9).forEach((label, index) => labelKeys.set(`${index + 1}`, label));
  const named = (label) => make("span.key", { style: tinted(label) }, label);
  $("#verdicts").replaceChildren(
    button("button.main", "Confirm", "C"),
    button("button", "Nothing", "N", NOTHING),
    ...flying.map((label, index) => button("button", named(label), index < 9 && `${index + 1}`, label)),
  );
}

$("#undo").addEventListener("click", () => inTurn(undo));
$("#new-label").addEventListener("submit", (submit) => {
  submit.preventDefault();
  const { text } = submit.target.elements;
  inTurn(async () => {
    await mark(text.value);
    text.value = "";
    text.blur();
  });
});
