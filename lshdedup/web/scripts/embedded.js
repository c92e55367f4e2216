// The report's answers, from the data in this file. live.js gives the same ones from the API.

const ORDERS = {
  largest: (a, b) => b.duplicates - a.duplicates || a.weakest - b.weakest,
  weakest: (a, b) => a.weakest - b.weakest || b.duplicates - a.duplicates,
};

const source = {
  overview: async () => DATA.overview,
  thresholds: async () => DATA.thresholds,
  changes: async () => DATA.changes,

  async clusters({ order, filter, offset, limit }) {
    const wanted = filter.toLowerCase();
    const matches = ({ id, url }) => id.toLowerCase().includes(wanted) || url?.toLowerCase().includes(wanted);
    const found = DATA.clusters.filter((cluster) => matches(cluster.canonical) || cluster.members.some(matches));
    const clusters = found.sort(ORDERS[order]).slice(offset, offset + limit).map((cluster) => ({
      ...cluster,
      members: [...cluster.members.filter(matches), ...cluster.members.filter((member) => !matches(member))],
    }));
    return { threshold: DATA.overview.threshold, total: found.length, clusters };
  },

  pair: async (kept, other) => DATA.pairs[`${kept.row}:${other.row}`],
};
