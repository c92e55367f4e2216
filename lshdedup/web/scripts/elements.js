// Building blocks. Strings only ever become text nodes, so nothing from a page is parsed as markup.

const $ = (id) => document.getElementById(id);
const DATA = JSON.parse($("data").textContent);
const REGIONS = ["header", "nav", "main", "aside", "footer"];

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h("p.hint", {title: "…"}, "text", [more]) */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (key === "style") Object.assign(element.style, value); // the policy forbids style attributes
      else if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
      else element.setAttribute(key, value);
    }
  }
  element.append(...present(children));
  return element;
}

const fill = (element, ...children) => element.replaceChildren(...present(children));
const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
const level = (threshold) => (String(threshold).length > 4 ? String(threshold) : threshold.toFixed(2));
const score = (value) => h("span.score", similarity(value));
const tag = (kind, label = kind) => h(`span.tag.${kind}`, label);
const nothing = (text) => h("p.nothing", text);
const meter = (share) => h("span.meter", h("span", { style: { width: `${100 * share}%` } }));
const time = (at) => h("time", { datetime: at }, `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`);

/** As the terminal prints it: only equal texts show as 1.000, and an exact half, such as 0.8125, goes to the even digit. */
function similarity(value) {
  if (value === null) return "–";
  const halfDown = Number.isInteger(value * 16) && (value * 2000) % 4 === 1;
  return (value < 1 ? Math.min(value - halfDown / 2000, 0.999) : value).toFixed(3);
}

function size(bytes) {
  const units = ["bytes", "KB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  const value = bytes / 1024 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${units[power]}`;
}

function card(title, hint, ...body) {
  return h("section.card", h("div.card-head", h("div", h("h2", title), hint && h("p.hint", hint))), body);
}

/** Columns are [heading, cell of a row, class]. Rows past `first` wait behind a button. In a narrow window rows are stacks. */
function table(label, columns, rows, first = 12) {
  const cell = (kind, style, ...content) => h(style ? `${kind}.${style}` : kind, ...content);
  const line = (row) => h("tr", columns.map(([heading, content, style]) =>
    cell("td", style, { "data-heading": heading }, h("div", content(row)))));
  const body = h("tbody", rows.slice(0, first).map(line));
  const head = h("thead", h("tr", columns.map(([heading, , style]) => cell("th", style, heading))));
  const scroller = h("div.scroll", { tabindex: 0, role: "region", "aria-label": label }, h("table", head, body));
  const showAll = ({ target }) => {
    body.append(...rows.slice(first).map(line));
    scroller.focus({ preventScroll: true });
    target.remove();
  };
  return [scroller, rows.length > first && h("button.more", { onclick: showAll }, `Show ${number(rows.length - first)} more`)];
}

/** A list that is one tab stop; the arrow keys, Home and End move within it. */
function choices(label) {
  const list = h("ul.choices", { "aria-label": label });
  const buttons = () => [...list.querySelectorAll("button")];
  const enter = (chosen) => buttons().forEach((button) => (button.tabIndex = button === chosen ? 0 : -1));
  list.addEventListener("focusin", ({ target }) => enter(target));
  list.addEventListener("keydown", (event) => {
    const all = buttons();
    const at = all.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    all[to]?.focus();
  });
  const actions = [];
  const mark = (at) => {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const button = buttons()[at];
    if (!button) return;
    button.setAttribute("aria-current", "true");
    if (!list.contains(document.activeElement)) enter(button);
    requestAnimationFrame(() => list.contains(document.activeElement) || scrollWithin(list.parentElement, button));
  };
  const choose = (at, byUser = false) => (mark(at), actions[at]?.(byUser));
  const add = (content, action) => {
    const at = actions.push(action) - 1;
    list.append(h("li", h("button", { type: "button", tabindex: at ? -1 : 0, onclick: () => choose(at, true) }, content)));
  };
  return { list, add, mark, choose };
}

/** Bring an item into sight in its box, and leave the window where it is. */
function scrollWithin(box, item) {
  if (!box) return;
  const [outer, inner] = [box.getBoundingClientRect(), item.getBoundingClientRect()];
  if (inner.top >= outer.bottom || inner.bottom <= outer.top) box.scrollTop += inner.top - outer.top;
}

/** In a narrow window the detail lies under its list, out of sight. */
function reveal(element) {
  if (element.getBoundingClientRect().top > innerHeight * 0.7) element.scrollIntoView();
}

const requests = new WeakMap();

/** Fill `target` with `render(await answer)`, unless a later call for the same target has overtaken this one. */
async function load(target, answer, render, waiting = "Loading…") {
  requests.set(target, answer);
  if (!target.firstChild) fill(target, nothing(waiting));
  target.setAttribute("aria-busy", "true");
  try {
    const value = await answer;
    if (requests.get(target) === answer) fill(target, render(value));
  } catch (error) {
    if (requests.get(target) === answer) fill(target, h("p.notice.failed", { role: "alert" }, error.message));
  }
  if (requests.get(target) === answer) target.removeAttribute("aria-busy");
}

function staleNotice({ stale }) {
  return stale && h("p.notice", "The index has changed since this was worked out. Reload in a while for newer figures.");
}
