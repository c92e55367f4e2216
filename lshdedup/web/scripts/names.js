// Ids, URLs and titles, as people read them.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** A URL with its words decoded, where they are UTF-8. As in index/search/queries.py. */
function readable(url) {
  return url.replace(/(?:%20|%[89a-f][0-9a-f])+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}

/** Text in which any character that could disguise it is spelled out. */
function plain(text) {
  const escaped = (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu, escaped);
}

/** An id or URL, with its folder dimmed. Its parts run from left to right, whichever way each is written. */
function name(id) {
  const shown = plain(readable(id));
  const parts = (text) => text.split(/([/?&=#.:])/).map((part) =>
    (part === "/" ? [part, h("wbr")] : RIGHT_TO_LEFT.test(part) ? h("bdi", part) : part));
  const cut = shown.lastIndexOf("/", shown.length - 2) + 1;
  return h("bdi.name", { dir: "ltr", ...(shown !== id && { title: plain(id) }) },
    h("span.folder", parts(shown.slice(0, cut))), h("span.leaf", parts(shown.slice(cut))));
}

/** A link out, for http and https only. */
function outward(url, label) {
  if (!/^https?:\/\//i.test(url ?? "")) return null;
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

const urlLink = (url) => outward(url, name(url)) ?? name(url);
const titleOf = ({ title }) => title && h("bdi.name.title", plain(title));

/** A page's id, leading to its own view on the server, or else to its URL. */
function pageLink({ id, url }) {
  return DATA.live ? h("a", { href: onward("page", { id }) }, name(id)) : (outward(url ?? id, name(id)) ?? name(id));
}

/** A page's title, and its URL if that is not its id. Inside a button there can be no link. */
function about(page, showUrl = name) {
  return [titleOf(page), page.url && page.url !== page.id && h("span.hint", showUrl(page.url))];
}

const bothNames = ({ kept, other }) => h("span.lines.twins", [kept, other].map((page) => h("span.lines", name(page.id), about(page))));
const pageCell = (page) => h("span.lines", pageLink(page), about(page, urlLink));

/** The file that a page was read from, and its record there. */
function origin({ id, source, record }) {
  if (!source) return null;
  const file = source === "-" ? "standard input" : source;
  return record > 1 || source !== id ? [name(`${file},`), " ", h("span.record", `record ${number(record)}`)] : name(file);
}
