// Draws masks on a source's picture. Corners are shares of its width and height.

import { $, make, post, unsaved } from "./common.js";

const NEAR_PX = 14;
const dialog = $("#masks");
const canvas = $(".canvas", dialog);
let source, seen, masks, corners, pressed;

const rectangle = ([left, top], [right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];
const placed = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });
const middle = (area) => [0, 1].map((axis) => area.reduce((sum, corner) => sum + corner[axis], 0) / area.length);

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share) => Number(Math.min(Math.max(share, 0), 1).toFixed(4)));
}

const isNear = (a, b) => Math.hypot((a[0] - b[0]) * canvas.clientWidth, (a[1] - b[1]) * canvas.clientHeight) < NEAR_PX;

function draw(dragged = []) {
  const shape = (kind) => (area) => make(kind, { points: area.join(" ") });
  const shapes = [...source.fixed_masks.map(shape("polygon.fixed")), ...[...masks, corners, dragged].map(shape("polygon"))];
  $("svg", canvas).replaceChildren(...shapes);
  const remover = (area, index) => {
    const onclick = () => (masks.splice(index, 1), draw());
    return make("button", { style: placed(middle(area)), "aria-label": "Remove this mask", onclick }, "×");
  };
  $("div", canvas).replaceChildren(...masks.map(remover), ...corners.map((each) => make("i", { style: placed(each) })));
}

function closeShape() {
  if (corners.length > 2) masks.push(corners);
  corners = [];
}

export function editMasks(own, picture) {
  [source, seen, masks, corners, pressed] = [own, own.masks, [...own.masks], [], null];
  $("h2", dialog).textContent = `Masks of ${own.name}`;
  $(".alert", dialog).textContent = "";
  $("img", canvas).src = picture;
  draw();
  dialog.showModal();
}

$("img", canvas).addEventListener("load", ({ target }) => {
  canvas.style.setProperty("--aspect", target.naturalWidth / target.naturalHeight);
});
canvas.addEventListener("pointerdown", (pointer) => {
  if (pointer.target.matches("button")) return;
  pressed = pointOf(pointer);
  canvas.setPointerCapture(pointer.pointerId);
});
canvas.addEventListener("pointermove", (pointer) => pressed && draw(rectangle(pressed, pointOf(pointer))));
canvas.addEventListener("pointerup", (pointer) => {
  if (!pressed) return;
  const point = pointOf(pointer);
  if (!isNear(pressed, point)) masks.push(rectangle(pressed, point));
  else if (corners.length && isNear(corners[0], point)) closeShape();
  else corners.push(point);
  pressed = null;
  draw();
});
$(".main", dialog).addEventListener("click", async () => {
  closeShape();
  try {
    const saved = await post("masks", { source: source.name, camera: source.camera, masks, seen });
    [source.masks, seen, masks] = [saved.masks, saved.masks, [...saved.masks]];
    if (!saved.merged) return dialog.close();
    $(".alert", dialog).textContent = "Saved, together with changes that someone else made meanwhile. These are the masks now.";
    draw();
  } catch (error) {
    $(".alert", dialog).textContent = unsaved(error);
  }
});
