// The list's filters: as a form, as part of the page's address, and as a query.

import { $, redraw, spoken } from "./common.js";

export const filters = $("#filters");

const filled = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

export function filterFields() {
  const { since, until, ...others } = Object.fromEntries(new FormData(filters));
  return filled(others.age === "between" ? { ...others, since, until } : others);
}

export function filterQuery() {
  const { age, since, until, ...others } = filterFields();
  const seconds = (text) => text && new Date(text).getTime() / 1000;
  const times = age === "between" ? { since: seconds(since), until: seconds(until) } : { since: age && Date.now() / 1000 - age };
  return filled({ ...others, ...times });
}

function showTimes() {
  filters.querySelectorAll(".between").forEach((each) => (each.hidden = filters.elements.age.value !== "between"));
}

/** An address may name a source or a label that is not, or not yet, on its menu. */
function choose(menu, value) {
  if (![...menu.options].some((option) => option.value === value)) menu.add(new Option(value ? spoken(value) : "any", value));
  menu.value = value;
}

export function setFilters(fields) {
  for (const field of filters.elements) {
    const value = fields.get(field.name) ?? "";
    if (["source", "label"].includes(field.name)) choose(field, value);
    else field.value = value;
    if (field.selectedIndex < 0) field.value = "";
  }
  showTimes();
}

export function offerNames({ labels, sources }) {
  const choices = { source: sources.map((name) => [name, name]), label: labels.map(([name]) => [name, spoken(name)]) };
  for (const [name, pairs] of Object.entries(choices)) {
    const menu = filters.elements[name];
    const { value } = menu;
    redraw(menu, pairs, () => [["", "any"], ...pairs].map(([own, text]) => new Option(text, own)));
    choose(menu, value);
  }
}

filters.addEventListener("change", ({ target }) => {
  showTimes();
  if (target.matches("select")) target.blur(); // Or the next key would change it again.
});
