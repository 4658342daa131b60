// Binds the page's keys, and keeps a slip of the hand from counting twice.

import { $, DOUBLE_TAP_MS, NOTHING } from "./common.js";
import { close, list, open, select, selectAll, step } from "./list.js";
import { chosen, labelKeys, mark, release, undo } from "./marking.js";
import { toggleFullScreen, togglePlaying } from "./player.js";

const SAME_PLACE_PX = 24;
let lastClick;

const move = (by) => () => step(by).then((moved) => moved && release());

function typeLabel() {
  const event = list.current ?? list.events[0];
  if (event && !chosen().length) open(event);
  $("#new-label input").select();
  $("#new-label input").focus();
}

const KEYS = {
  c: () => mark(),
  n: () => mark(NOTHING),
  r: () => mark(null),
  u: undo,
  j: move(1),
  k: move(-1),
  arrowdown: move(1),
  arrowup: move(-1),
  x: () => list.current && select(list.current.id),
  a: () => selectAll(),
  l: typeLabel,
  f: toggleFullScreen,
  " ": togglePlaying,
  escape: close,
};

document.addEventListener("keydown", (press) => {
  const key = press.key?.toLowerCase();
  // A key that is held down must not review what no one has seen.
  if (press.repeat && key === "enter") return press.preventDefault();
  if (press.target.matches("select, input:not([type=checkbox])")) return key === "escape" && press.target.blur();
  if (press.ctrlKey || press.metaKey || press.altKey || $("dialog[open]")) return;
  if (key === " " && press.target.matches("button, input, video")) return;
  const action = labelKeys.has(key) ? () => mark(labelKeys.get(key)) : Object.hasOwn(KEYS, key) && KEYS[key];
  if (!action) return;
  press.preventDefault();
  if (!press.repeat || /^(j|k|arrow)/.test(key)) action();
});

/** The second half of a double tap would land on whatever the first has put in its place. */
function guardClick(click) {
  if (!click.detail) return; // It came from the keyboard.
  const last = lastClick;
  lastClick = click;
  const button = click.target.closest("button");
  // With the focus, Space would press it again.
  if (!button?.closest("dialog")) button?.blur();
  const isEcho = last && click.timeStamp - last.timeStamp < DOUBLE_TAP_MS && Math.hypot(click.x - last.x, click.y - last.y) < SAME_PLACE_PX;
  if (isEcho && button?.closest("#actions, #toast, #question, #teaching")) {
    click.preventDefault();
    click.stopPropagation();
  }
}

document.addEventListener("click", guardClick, { capture: true });
document.querySelectorAll("dialog").forEach((each) => $(".cancel", each).addEventListener("click", () => each.close()));
$("#close").addEventListener("click", close);
