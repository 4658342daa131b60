// Asks before reviews are overwritten.

import { $, counted, spoken } from "./common.js";

const dialog = $("#question");

function tally(reviews) {
  if (reviews.length === 1) return reviews[0] ? `is marked as ${spoken(reviews[0])}` : "has no review now";
  const kinds = [...new Set(reviews)].map((own) => [reviews.filter((each) => each === own).length, own]);
  return `have reviews already: ${kinds.map(([count, own]) => `${count} ${own ? spoken(own) : "cleared"}`).join(", ")}`;
}

/**
 * `labels` are to be saved, and `standing` are the reviews in their way, both by event.
 * Returns the labels that the user wants saved: all, those with nothing in their way, or none.
 */
export async function askToOverwrite(labels, standing, areNew) {
  const [all, reviews] = [Object.entries(labels), Object.values(standing)];
  const others = all.filter(([id]) => !Object.hasOwn(standing, id));
  const verb = all.every(([, label]) => label === null) ? "Clear" : "Overwrite";
  const which = all.length === 1 ? "This event" : `${reviews.length} of these ${counted(all.length, "event")}`;
  $("h2", dialog).textContent = `${verb} ${counted(reviews.length, "review")}?`;
  $("p", dialog).textContent = `${areNew ? "Someone else has been reviewing meanwhile. " : ""}${which} ${tally(reviews)}.`;
  $("[value=all]", dialog).textContent = verb;
  $("[value=others]", dialog).textContent = `Only the other ${others.length}`;
  $("[value=others]", dialog).hidden = !others.length || (verb === "Clear" && !areNew);
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((onclose) => dialog.addEventListener("close", onclose, { once: true }));
  return Object.fromEntries({ all, others }[dialog.returnValue] ?? []);
}
