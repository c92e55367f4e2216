// The report's answers, from the data in this file. live.js gives the same ones from the API.

const ORDERS = {
  largest: (a, b) => b.duplicates - a.duplicates || a.weakest - b.weakest,
  weakest: (a, b) => a.weakest - b.weakest || b.duplicates - a.duplicates,
};
const SPANS = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

// A listed page lacks its usual fields, and has 0 for one that is the same as its id.
for (const page of DATA.clusters.flatMap(({ canonical, members }) => [canonical, ...members])) {
  Object.assign(page, { ...DATA.usual, ...page });
  for (const field of ["url", "source"]) if (page[field] === 0) page[field] = page.id;
}

/** A span back from when the report was written, or a time, which is in UTC unless it has a zone. */
function startOf(since) {
  const span = since.match(/^(\d+(?:\.\d+)?) ?([mhdw])$/i);
  if (span) return Date.parse(DATA.written) - span[1] * SPANS[span[2].toLowerCase()];
  const time = /^\d{4}-\d\d-\d\d/.test(since) ? Date.parse(since.replace(" ", "T").replace(/T[\d:.]+$/, "$&Z")) : NaN;
  if (Number.isNaN(time)) throw new Error(`"${since}" is not a time; write it like 2025-03-31, 2025-03-31T14:00 or 24h.`);
  return time;
}

const first = (pages, wanted) => [...pages.filter(wanted), ...pages.filter((page) => !wanted(page))];

const source = {
  overview: async () => DATA.overview,
  thresholds: async () => DATA.thresholds,

  async changes({ since, all }) {
    const held = all ? DATA.all_changes : DATA.changes;
    const start = since ? startOf(since) : -Infinity;
    const changes = held.changes.filter(({ at }) => Date.parse(at) >= start);
    return { ...DATA.changes, changes, more: held.more && changes.length === held.changes.length };
  },

  async clusters({ order, filter, page, limit, members: most }) {
    const texts = [filter, readable(filter)].map((text) => text.toLowerCase());
    const matches = ({ id, url }) => [id, url ?? ""].flatMap((name) => [name, readable(name)])
      .some((name) => texts.some((text) => name.toLowerCase().includes(text)));
    const chosen = (each) => keyOf(each) === page;
    const passes = page === undefined ? (each) => !filter || matches(each) : chosen;
    const found = DATA.clusters.filter(({ canonical, members }) => passes(canonical) || members.some(passes));
    const clusters = found.sort(ORDERS[order]).slice(0, limit).map((cluster) => {
      const members = most ? first(cluster.members, matches) : [];
      return { ...cluster, members: (members.slice(0, most).some(chosen) ? members : first(members, chosen)).slice(0, most) };
    });
    return { threshold: DATA.overview.threshold, total: found.length, clusters, excluded: filter ? DATA.overview.excluded.filter(matches) : [] };
  },

  pair: async (kept, other) => DATA.pairs[`${kept.row}:${other.row}`],
};
