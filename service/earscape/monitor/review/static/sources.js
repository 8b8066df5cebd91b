// The sources with their health, and the calendar.

import { get } from "./api.js";
import { $, counted, element, length, reporting } from "./dom.js";

const HEALTH = {
  waiting: "Waiting for audio",
  listening: "Listening",
  silent: "Only digital silence",
  stopped: "Stopped",
};
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

let month = null; // its first day, in UTC
let listed = "";

export async function loadSources() {
  const { sources, alerts_waiting, size_bytes, cap_bytes, last_day } = await get("overview");
  month ??= new Date(`${(last_day ?? new Date().toISOString()).slice(0, 7)}-01`);
  const down = sources.filter(({ health }) => health === "silent" || health === "stopped");
  Object.assign($("#down"), { hidden: !down.length, textContent: down.length, title: "Down" });
  const waiting = alerts_waiting ? ` ${counted(alerts_waiting, "alert")} not yet sent.` : "";
  $("#store").textContent = `The store holds ${size(size_bytes)} of ${size(cap_bytes)}.${waiting}`;
  $("#source-list").replaceChildren(...[...new Set([...down, ...sources])].map(sourceItem));
  if (listed === (listed = `[${sources.map(({ id }) => id)}]`)) return;
  for (const select of [$("#source"), $("#calendar-source")]) {
    const { value } = select;
    const options = sources.map(({ name, id }) => new Option(name, id));
    select.replaceChildren(new Option("All sources", ""), ...options);
    select.value = value;
  }
}

export async function loadCalendar() {
  const name = month.toISOString().slice(0, 7);
  const days = await get("calendar", { month: name, source: $("#calendar-source").value });
  if (name !== month.toISOString().slice(0, 7)) return;
  const most = Math.max(1, ...Object.values(days).map((day) => day.events));
  const count = new Date(Date.UTC(month.getUTCFullYear(), month.getUTCMonth() + 1, 0)).getUTCDate();
  const cells = Array.from({ length: count }, (_, index) => {
    const date = `${name}-${String(index + 1).padStart(2, "0")}`;
    return dayCell(date, days[date], most);
  });
  cells[0].style.gridColumnStart = ((month.getUTCDay() + 6) % 7) + 1;
  const format = { month: "long", year: "numeric", timeZone: "UTC" };
  $("#month").textContent = month.toLocaleDateString("en", format);
  $("#calendar").replaceChildren(...WEEKDAYS.map((day) => element("small", {}, day)), ...cells);
}

function dayCell(date, day, most) {
  const cell = element("button", { disabled: !day }, element("small", {}, `${+date.slice(8)}`));
  if (!day) return cell;
  const events = new Intl.NumberFormat("en", { notation: "compact" }).format(day.events);
  cell.append(element("b", {}, events), element("small", {}, day.heard_s && length(day.heard_s)));
  cell.title = `${date}: ${counted(day.events, "event")}, ${day.unreviewed} to review, ` +
    counted(day.near_misses, "near miss", "near misses");
  cell.style.setProperty("--heat", day.events ? 0.12 + 0.45 * Math.sqrt(day.events / most) : 0);
  const view = day.unreviewed ? "events" : day.near_misses ? "near_misses" : "reviewed";
  const detail = { day: date, view, source: $("#calendar-source").value };
  cell.onclick = () => dispatchEvent(new CustomEvent("open-day", { detail }));
  return cell;
}

function sourceItem({ name, health, address, latitude, longitude, heard_at, fault }) {
  const facts = [
    heard_at && `last heard ${length(Math.max(0, Date.now() / 1000 - heard_at))} ago`,
    latitude != null && `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`,
    address,
  ];
  const state = element("span", { className: `health ${health}` }, HEALTH[health] ?? "Not watched");
  return element(
    "li",
    {},
    element("div", { className: "line" }, element("b", {}, name), state),
    element("p", { className: "faint" }, facts.filter(Boolean).join(" · ")),
    health && fault && element("p", { className: "fault" }, fault),
  );
}

const size = (bytes) =>
  bytes < 1e9 ? `${+(bytes / 1e6).toFixed(1)} MB` : `${+(bytes / 1e9).toFixed(1)} GB`;

const turn = (months) =>
  reporting(() => {
    month.setUTCMonth(month.getUTCMonth() + months);
    return loadCalendar();
  });
$("#earlier").onclick = turn(-1);
$("#later").onclick = turn(1);
$("#calendar-source").onchange = turn(0);
