// The pointer, the keys and the buttons that play and move the plot.

import { byId } from "./dom.js";
import { playFrom, positionS, togglePlaying } from "./player.js";
import { describe, drawPosition, hasSound, moveTo, pan, partAt, shown, showSpan, spanS, zoom, zoomStep } from "./plot.js";

const DRAG_PIXELS = 5;

const plot = byId("plot");

function timeAt({ clientX }) {
  const { left, width } = plot.getBoundingClientRect();
  return shown.startS + Math.min(1, Math.max(0, (clientX - left) / width)) * spanS();
}

/** Listens only while there is a recording, so not during a live stream. */
const on = (target, kind, listener) => target.addEventListener(kind, (event) => shown && listener(event), { passive: false });

let press = null; // { clientX, startS, isDrag }
on(plot, "pointerdown", ({ clientX }) => (press = { clientX, startS: shown.startS, isDrag: false }));
on(plot, "pointermove", (event) => {
  const pixels = press && event.buttons ? press.clientX - event.clientX : 0;
  if (Math.abs(pixels) > DRAG_PIXELS) press.isDrag = true;
  if (pixels && press.isDrag) showSpan(press.startS + (pixels / plot.clientWidth) * spanS(), spanS());
  else byId("pointed").textContent = describe(timeAt(event));
});
on(plot, "pointerleave", drawPosition);
on(plot, "click", (event) => {
  if (!press?.isDrag) playFrom(timeAt(event), partAt(timeAt(event))?.channel);
});
on(plot, "wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // a pinch on a touchpad sets ctrlKey too
  event.preventDefault();
  zoom(2 ** -Math.max(-1, Math.min(1, event.deltaY / 100)), timeAt(event));
});
on(plot, "keydown", (event) => {
  const stepS = Math.max(1, spanS() / 100);
  const action = {
    ArrowLeft: () => (hasSound() ? moveTo(positionS() - stepS) : pan(-0.1)),
    ArrowRight: () => (hasSound() ? moveTo(positionS() + stepS) : pan(0.1)),
    Home: () => moveTo(0),
    End: () => moveTo(shown.report.end_s),
    "+": () => zoomStep(2),
    "-": () => zoomStep(1 / 2),
    " ": togglePlaying,
    Enter: togglePlaying,
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
on(byId("zoom-in"), "click", () => zoomStep(2));
on(byId("zoom-out"), "click", () => zoomStep(1 / 2));
on(byId("earlier"), "click", () => pan(-1 / 2));
on(byId("later"), "click", () => pan(1 / 2));
