// A card for each source, with its health and its latest picture. Faults come first.

import { $, make, moment } from "./common.js";
import { editMasks } from "./masks.js";

const cards = new Map();
const GREY = "#94a0ae";
const TINTS = { ok: "#009e73", starting: GREY, ended: GREY, "not watched": GREY, unknown: GREY, behind: "#e69f00" };

export const isFault = (state) => state === "behind" || !Object.hasOwn(TINTS, state);
const urgency = (state) => (isFault(state) ? 2 : Number(state !== "ok"));

function cardOf(name) {
  const card = {
    picture: make("img.thumb", { alt: "" }),
    state: make("span.label"),
    why: make("small.why"),
    taken: make("small"),
    masks: make("button", { onclick: () => editMasks(card.source, card.picture.src) }),
  };
  const text = make("div", {}, make("b", { title: name }, name), card.state, card.why, card.taken, card.masks);
  card.item = make("div.card.source", {}, card.picture, text);
  return cards.set(name, card).get(name);
}

/** `instead` is the state that all cards show when their own is not known to hold. */
export function showSources(sources, instead) {
  const ordered = [...sources].sort((a, b) => (instead ? 0 : urgency(b.state) - urgency(a.state)));
  const items = ordered.map((source) => {
    const card = cards.get(source.name) ?? cardOf(source.name);
    const state = instead ?? source.state;
    const { pictured, name, since, detail } = source;
    if (pictured && pictured !== card.source?.pictured) {
      card.picture.src = `picture?${new URLSearchParams({ source: name, pictured })}`;
    }
    if (!pictured) card.picture.removeAttribute("src");
    card.source = source;
    card.item.classList.toggle("faulty", isFault(state));
    card.state.textContent = state;
    card.state.style.setProperty("--c", TINTS[state] ?? "#d7301f");
    const why = [since && state !== "ok" && `since ${moment(since)}`, detail];
    card.why.textContent = instead ? "" : why.filter(Boolean).join(": ");
    card.taken.textContent = card.taken.title = pictured ? `picture of ${moment(pictured)}` : "no picture yet";
    const count = source.masks.length + source.fixed_masks.length;
    card.masks.textContent = count ? `Masks (${count})` : "Masks";
    card.masks.hidden = !(source.is_camera && pictured);
    return card.item;
  });
  const place = $("#sources");
  const same = items.length === place.children.length && items.every((item, index) => item === place.children[index]);
  if (!same) place.replaceChildren(...items);
}
