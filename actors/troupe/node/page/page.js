// Everything from the node reaches the document as text nodes, never as markup.

const maxRows = 300;
const maxEvents = 10000;
const rateSeconds = 10;

const byId = (id) => document.getElementById(id);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let token = "";
let units = [];
let events = [];
let scrapes = [];
// The node's clock minus the browser's, to within a second.
let clockOffset = 0;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const cell = (className, ...children) => element("td", className, ...children);
const row = (...cells) => element("tr", "", ...cells);
const badge = (state) => element("span", `badge ${state}`, state);

function fill(id, rows, emptyText) {
  const filler = row(Object.assign(cell("quiet", emptyText), { colSpan: 7 }));
  byId(id).replaceChildren(...(rows.length > 0 ? rows : [filler]));
}

class Refusal extends Error {}

async function get(path, signal = AbortSignal.timeout(5000)) {
  const reply = await fetch(path, { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (reply.status === 401 || reply.status === 403) throw new Refusal((await reply.json()).message);
  return reply;
}

// -- the tree and its timeline --------------------------------------------------------------------

const keyOf = (name, instance) => `${name}#${instance}`;

function track(own, from, to) {
  const made = element("div", "track");
  own.forEach((event, i) => {
    const next = own.slice(i + 1).find((later) => event.step || later.to);
    const [start, end] = [Math.max(event.at, from), next ? next.at : to];
    if (end < from) return;
    const bar = element("div", event.to ?? "step");
    bar.style.left = `min(${(100 * (start - from)) / (to - from)}%, 100% - 3px)`;
    bar.style.width = `${(100 * (end - start)) / (to - from)}%`;
    bar.title = [event.to ?? event.step, formatSeconds((end - event.at) / 1000), event.reason].filter(Boolean).join(", ");
    made.append(bar);
  });
  return made;
}

function drawUnits() {
  const history = Map.groupBy(events, (event) => keyOf(event.unit, event.instance));
  const replicated = new Set(units.filter((unit) => unit.instance > 0).map((unit) => unit.name));
  const to = Math.max(Date.now() + clockOffset, events.at(-1)?.at ?? 0);
  const from = Math.min(byId("window").value > 0 ? to - 1000 * byId("window").value : events[0]?.at ?? to, to - 1000);
  const matching = units.filter((unit) => unit.name.includes(byId("filter").value));
  // When not all fit, those that are not ready come first.
  const shown = new Set(matching.toSorted((a, b) => (a.state === "ready") - (b.state === "ready")).slice(0, maxRows));
  const listed = matching.filter((unit) => shown.has(unit));
  const lastOwner = listed.findLastIndex((unit) => unit.kind !== "block");

  const rows = listed.map((unit, i) => {
    const own = history.get(keyOf(unit.name, unit.instance))?.slice(-200) ?? [];
    let label = `${i === lastOwner ? "└─" : "├─"} ${unit.name}${replicated.has(unit.name) ? ` #${unit.instance}` : ""}`;
    if (unit.kind === "block")
      label = `${i > lastOwner ? " " : "│"}  ${listed[i + 1]?.kind === "block" ? "├─" : "└─"} ${unit.name}`;
    return row(cell("name", label), cell("", unit.kind), cell("", badge(unit.state)), cell("number", unit.restarts),
      cell("why", [unit.error, own.at(-1)?.step].filter(Boolean).join("; ")), cell("timeline", track(own, from, to)));
  });
  fill("units", rows.length > 0 ? [row(Object.assign(cell("name", "root"), { colSpan: 6 })), ...rows] : [], "No unit to show");
  byId("more").textContent = matching.length > maxRows ? `and ${matching.length - maxRows} more` : "";
}

function drawEvents() {
  fill("events", events.slice(-10).reverse().map((event) =>
    row(cell("name quiet", event.time.slice(11, 23) + "Z"), cell("name", event.unit + (event.instance > 0 ? ` #${event.instance}` : "")),
      cell("", event.to ? badge(event.to) : "step"), cell("why", event.step ?? event.reason))), "None yet");
}

function drawComponents(components) {
  fill("components", components.map((each) =>
    row(cell("name", each.name), cell("", badge(each.connected ? "connected" : each.holders > 0 ? "down" : "idle")),
      cell("number", each.holders), cell("why", each.held_by.join(", ")))), "None is configured");
}

function drawNodes(others) {
  byId("cluster").hidden = others.length === 0;
  const summary = (unit) => unit.name + (unit.state === "ready" ? "" : ` (${unit.state})`);
  fill("nodes", others.slice(0, maxRows).map((node) =>
    row(cell("name", node.host), cell("number", node.pid), cell("name", node.address),
      cell("", badge(node.leaving ? "stopping" : node.units.some((unit) => unit.state === "error") ? "error" : "ready")),
      cell("why", node.units.slice(0, 50).map(summary).join(", ")))), "");
}

// -- rates and latencies --------------------------------------------------------------------------

function parseMetrics(text) {
  const scrape = { at: performance.now(), routes: new Map(), process: {} };
  for (const [, name, labelText, value] of text.matchAll(/^(troupe_http_request\w+|process_\w+)(?:\{(.*)\})? (\S+)$/gm)) {
    const labels = Object.fromEntries([...(labelText ?? "").matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)]
      .map(([, key, escaped]) => [key, escaped.replace(/\\(.)/g, (_, c) => (c === "n" ? "\n" : c))]));
    if (name.startsWith("process_")) scrape.process[name] = Number(value);
    if (!labels.route || labels.unit === "node") continue;
    const title = `${labels.method ?? ""} ${labels.route}`.trim();
    const key = `${labels.unit}/${title}`;
    if (!scrape.routes.has(key)) scrape.routes.set(key, { unit: labels.unit, title, total: 0, failed: 0, buckets: [] });
    const route = scrape.routes.get(key);
    if (labels.le) route.buckets.push([labels.le === "+Inf" ? Infinity : Number(labels.le), Number(value)]);
    if (labels.status) route.total += Number(value);
    if (labels.status >= 500) route.failed += Number(value);
  }
  return scrape;
}

function formatSeconds(seconds) {
  const [scale, unit] = seconds < 1e-3 ? [1e6, "µs"] : seconds < 1 ? [1e3, "ms"] : [1, "s"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

// The bucket that holds the quantile, since the histogram knows no more than that.
function quantile(share, now, before) {
  const counts = now.buckets.map(([, count], i) => count - (before?.buckets[i]?.[1] ?? 0));
  if (!(counts.at(-1) > 0)) return "";
  const i = counts.findIndex((count) => count >= share * counts.at(-1));
  return i === counts.length - 1 ? `> ${formatSeconds(now.buckets[i - 1][0])}` : `≤ ${formatSeconds(now.buckets[i][0])}`;
}

function drawRoutes() {
  const [first, last] = [scrapes[0], scrapes.at(-1)];
  const seconds = (last.at - first.at) / 1000;
  const perSecond = (count) => (seconds > 0 ? (count / seconds).toLocaleString("en", { maximumSignificantDigits: 3 }) : "");
  const busiest = [...last.routes].map(([key, now]) => {
    const before = first.routes.get(key)?.total <= now.total ? first.routes.get(key) : undefined;
    return { now, before, count: now.total - (before?.total ?? 0) };
  }).sort((a, b) => b.count - a.count || b.now.total - a.now.total);
  fill("routes", busiest.slice(0, 20).map(({ now, before, count }) =>
    row(cell("name", now.unit), cell("name", now.title), cell("number", perSecond(count)),
      cell("number", perSecond(now.failed - (before?.failed ?? 0))), cell("number", quantile(0.5, now, before)),
      cell("number", quantile(0.99, now, before)), cell("number", now.total.toLocaleString("en")))), "None yet");

  const cpu = (last.process.process_cpu_seconds_total - first.process.process_cpu_seconds_total) / seconds;
  byId("process").textContent = [seconds > 0 && `CPU ${Math.round(100 * cpu)}%`,
    `${Math.round(last.process.process_resident_memory_bytes / 2 ** 20)} MiB`,
    `${last.process.process_threads} threads`, `${last.process.process_open_fds} files`].filter(Boolean).join(" · ");
}

// -- talking to the node --------------------------------------------------------------------------

function showVerdict(text, state, problem) {
  Object.assign(byId("verdict"), { textContent: text, className: `badge ${state}` });
  byId("problem").textContent = problem;
  document.title = `Troupe: ${text}`;
}

async function refresh() {
  try {
    const [ready, ...replies] = await Promise.all(["readyz", "v1/units", "v1/components", "metrics", "v1/cluster"].map((path) => get(path)));
    const [listed, components, metrics, nodes] = await Promise.all(replies.map((reply, i) => (i === 2 ? reply.text() : reply.json())));
    const skew = Date.parse(ready.headers.get("Date")) - Date.now();
    clockOffset = Math.abs(skew) > 2000 ? skew : 0;
    units = listed;
    scrapes = [...scrapes.filter((old) => performance.now() - old.at < 1000 * rateSeconds), parseMetrics(metrics)];
    showVerdict(...(ready.ok ? ["ready", "ready", ""] : ["not ready", "error", (await ready.json()).message]));
    byId("login").hidden = true;
    document.querySelector("main").className = "";
    drawUnits();
    drawComponents(components);
    drawNodes(nodes.slice(1));
    drawRoutes();
  } catch (failure) {
    const refused = failure instanceof Refusal;
    showVerdict(refused ? "locked" : "unreachable", "stopped", refused ? failure.message : "The node does not answer; this is what it last said.");
    byId("login").hidden = !refused;
    document.querySelector("main").className = "stale";
  }
}

// EventSource cannot send a token, so this reads the stream itself. Each connection begins with the history.
async function follow() {
  const reply = await get("v1/events?steps=true", null);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  events = [];
  for (let rest = "", piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    const news = lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
    events = [...events, ...news.filter((each) => each.unit).map((each) => ({ ...each, at: Date.parse(each.time) }))].slice(-maxEvents);
    drawEvents();
  }
}

async function repeat(work) {
  for (;; await pause(1000)) await work().catch(() => {});
}

byId("login").addEventListener("submit", (submitted) => {
  submitted.preventDefault();
  token = byId("token").value.trim();
  refresh();
});
byId("filter").addEventListener("input", drawUnits);
byId("window").addEventListener("input", drawUnits);
repeat(refresh);
repeat(follow);
