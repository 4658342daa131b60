// A card for each source, with its health and its latest picture.

import { $, clock, day, make } from "./common.js";
import { editMasks } from "./masks.js";

const cards = new Map();
const TINTS = { ok: "#009e73", starting: "#94a0ae", ended: "#94a0ae", "not watched": "#94a0ae", behind: "#e69f00" };

function cardOf(name) {
  const card = {
    picture: make("img.thumb", { alt: "" }),
    state: make("span.label"),
    detail: make("small"),
    masks: make("button", { onclick: () => editMasks(card.source, card.picture.src) }),
  };
  const text = make("div", {}, make("b", { title: name }, name), card.state, card.detail, card.masks);
  card.item = make("div.card.source", {}, card.picture, text);
  return cards.set(name, card).get(name);
}

export function showSources(sources, watched) {
  const items = sources.map((source) => {
    const card = cards.get(source.name) ?? cardOf(source.name);
    const state = watched ? source.state : "not watched";
    const { pictured, name } = source;
    if (pictured && pictured !== card.source?.pictured) {
      card.picture.src = `picture?${new URLSearchParams({ source: name, pictured })}`;
    }
    card.source = source;
    card.state.textContent = state;
    card.state.style.setProperty("--c", TINTS[state] ?? "#d7301f");
    const isToday = pictured && day(pictured) === day(Date.now() / 1000);
    const taken = pictured ? `picture of ${(isToday ? clock : day)(pictured)}` : "no picture yet";
    card.detail.textContent = card.detail.title = (watched && source.detail) || taken;
    const count = source.masks.length + source.fixed_masks.length;
    card.masks.textContent = count ? `Masks (${count})` : "Masks";
    card.masks.hidden = !source.is_camera;
    return card.item;
  });
  const place = $("#sources");
  const same = items.length === place.children.length && items.every((item, index) => item === place.children[index]);
  if (!same) place.replaceChildren(...items);
}
