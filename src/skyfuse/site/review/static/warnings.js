// Says what is wrong at the top of the page, where it stays in view.

import { $, make, moment, redraw } from "./common.js";
import { isFault } from "./sources.js";

const described = ({ name, state, since, detail }) => `${name} is ${state}${since ? ` since ${moment(since)}` : ""}${detail ? `: ${detail}` : ""}`;

function faultsOf({ watched, stale, sources, faults, store_fault, refusal, model }) {
  const stopped = !watched && sources.length > 0 && "The watch has stopped: nothing is detected, and no alert is sent.";
  const hung = stale && "The watch has stopped reporting. It may hang, or be unable to write to the store.";
  const failing = watched && !stale ? sources.filter(({ state }) => isFault(state)) : [];
  return [
    stopped,
    hung,
    store_fault,
    ...faults.map(described),
    failing.length === 1 && described(failing[0]),
    failing.length > 1 && `${failing.length} sources have faults: ${failing.map(({ name, state }) => `${name} is ${state}`).join(", ")}`,
    refusal && `${refusal.replace(/\.$/, "")}. It goes on with ${model}.`,
  ].filter(Boolean);
}

export function showWarnings(state) {
  const faults = faultsOf(state);
  $("#offline").hidden = true;
  redraw($("#faults"), faults, () => faults.map((text) => make("p", {}, text)));
}

export function showOffline(error, heard) {
  const why = error.status ? `skyfuse cannot be asked: ${error.message}` : error.message;
  const text = `${why}. What you see may be out of date${heard ? `, and is from ${moment(heard)}` : ""}.`;
  redraw($("#offline"), text, () => [text]);
  redraw($("#faults"), [], () => []);
  $("#offline").hidden = false;
}

/** An error without a status means that the server does not answer, which is said already. */
export function showListFault(error) {
  $("#unlisted").hidden = !error?.status;
  redraw($("#unlisted"), error?.message, () => [`The list of events is out of date: ${error?.message}`]);
}

new ResizeObserver(() => {
  document.body.style.setProperty("--warnings", `${$("#warnings").offsetHeight}px`);
}).observe($("#warnings"));
