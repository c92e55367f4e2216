// The report's answers, from the data in this file. live.js gives the same ones from the API.

const ORDERS = {
  largest: (a, b) => b.duplicates - a.duplicates || a.weakest - b.weakest,
  weakest: (a, b) => a.weakest - b.weakest || b.duplicates - a.duplicates,
  lacking: (a, b) => (b.lacking ?? -1) - (a.lacking ?? -1) || a.weakest - b.weakest,
};
const OTHERS_SHOWN = 5;
const SPANS = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** A part of the data, from gzipped JSON in base64. */
function unpacked(text) {
  const bytes = new Blob([Uint8Array.from(atob(text), (character) => character.charCodeAt(0))]);
  return new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

for (const [part, text] of Object.entries(DATA.parts)) DATA[part] = await unpacked(text);
Object.assign(DATA, DATA.summary);

/** A span back from when the report was written, or a time, which is in UTC unless it has a zone. */
function startOf(since) {
  const span = since.match(/^(\d+(?:\.\d+)?) ?([mhdw])$/i);
  if (span) return Date.parse(DATA.written) - span[1] * SPANS[span[2].toLowerCase()];
  const time = /^\d{4}-\d\d-\d\d/.test(since) ? Date.parse(since.replace(" ", "T").replace(/T[\d:.]+$/, "$&Z")) : NaN;
  if (Number.isNaN(time)) throw new Error(`"${since}" is not a time; write it like 2025-03-31, 2025-03-31T14:00 or 24h.`);
  return time;
}

const first = (pages, wanted) => [...pages.filter(wanted), ...pages.filter((page) => !wanted(page))];

/** The test of whether a page's id, URL or title holds the filter. */
function passing(filter) {
  const texts = [filter, readable(filter)].map((text) => text.toLowerCase());
  return ({ id, url, title }) => !filter || [id, url ?? "", title ?? ""].flatMap((name) => [name, readable(name)])
    .some((name) => texts.some((text) => name.toLowerCase().includes(text)));
}

const source = {
  overview: async () => DATA.overview,
  thresholds: async () => DATA.thresholds,

  async changes({ since, all }) {
    const held = all ? DATA.all_changes : DATA.changes;
    const start = since ? startOf(since) : -Infinity;
    const changes = held.changes.filter(({ at }) => Date.parse(at) >= start);
    const span = since && DATA.spans.findLast(({ after }) => !after || Date.parse(after) < start);
    const earlier = span && span !== DATA.spans.at(-1) && Date.parse(span.start) < start && span.start;
    return { ...DATA.changes, ...(span && { sites: span.sites, earlier }), changes, more: held.more && changes.length === held.changes.length };
  },

  async clusters({ order, filter, page, limit, members: most }) {
    const matches = passing(filter);
    const chosen = (each) => keyOf(each) === page;
    const passes = page === undefined ? matches : chosen;
    const found = DATA.clusters.filter(({ canonical, members }) => passes(canonical) || members.some(passes));
    const clusters = found.sort(ORDERS[order]).slice(0, limit).map((cluster) => {
      const members = most ? first(order === "lacking" ? cluster.members.toSorted((a, b) => b.lacking - a.lacking) : cluster.members, matches) : [];
      return { ...cluster, members: (members.slice(0, most).some(chosen) ? members : first(members, chosen)).slice(0, most) };
    });
    const others = filter || page !== undefined ? DATA.others.filter(passes) : [];
    return { threshold: DATA.overview.threshold, total: found.length, clusters, others: others.slice(0, OTHERS_SHOWN), other_count: others.length };
  },

  async apart({ rule, filter, limit }) {
    const matches = passing(filter);
    const found = DATA.apart.filter(({ kept, other }) => (!rule || other.kept_apart === rule) && (matches(kept) || matches(other)));
    const pairs = found.sort((a, b) => b.other.similarity - a.other.similarity).slice(0, limit);
    return { threshold: DATA.overview.threshold, rules: DATA.overview.rules, total: found.length, pairs };
  },

  /** How many of the duplicates are listed and, if asked, of the pages in no cluster. */
  listedPages(withOthers) {
    const [{ clusters, others }, { pages, duplicate, canonical }] = [DATA, DATA.overview.totals];
    const duplicates = [clusters.reduce((sum, { members }) => sum + members.length, 0), duplicate, "duplicate"];
    return withOthers ? [duplicates, [others.length, pages - duplicate - canonical, "other page"]] : [duplicates];
  },

  pair: async (kept, other) => DATA.pairs[`${kept.row}:${other.row}`],
};
