// The list of clusters, and one cluster with any of its members beside the canonical.

const MEMBERS_SHOWN = 500;

// The reasons of the keep rules that are no clauses as they stand.
const REASONS = {
  https: "it has an https address, and its duplicate does not",
  "longer main text": "its main text is longer",
  "more replies": "it has more replies or comments",
  "shorter id": "its id is shorter",
  "id sorts first": "its id sorts first",
  "same id; chosen by content": "both have the same id, and the hash of its text sorts first",
  "same id; its source sorts first": "both have the same id, and its file sorts first",
  "same id; earlier record": "both have the same id, and it comes first in their file",
  oldest: "it is older",
  newest: "it is newer",
  preferred: "its id matches --prefer",
  "higher rank": "its --rank is higher",
  "read first": "it was read first",
  "already in the index": "it is already in the index",
  "kept by the index": "the index already keeps it",
};
const OUTCOMES = {
  unique: "was kept, and has no duplicates",
  empty: "was kept: it has no words to compare",
  error: "was kept: it could not be read",
  excluded: "was excluded for a passage of ",
};

const clusterQuery = () => ({ ...listQuery(), order: $("cluster-order").value });
const lackingHint = (lacking) => lacking > 0 && `${counted(lacking, "word")} lost`;

function clusterDetail({ canonical, duplicates, saved, members }, page) {
  const [comparison, reason] = [h("div"), h("p")];
  const { list, add, choose } = choices("Duplicates");
  for (const member of members) {
    const hints = [lackingHint(member.lacking), member.basis === "own" && "own text"].filter(Boolean).join(" · ");
    add([h("span.lines", name(member.id), about(member)), h("span.basis", hints && h("span.hint", `${hints} `), score(member.similarity))], (byUser) => {
      if (byUser) remember("clusters", { page: keyOf(member), diff: null });
      fill(reason, `This page was kept over the chosen duplicate because ${REASONS[member.reason] ?? member.reason}.`);
      showPair(comparison, canonical, member, ["Kept", "Dropped"], "clusters");
    });
  }
  choose(Math.max(0, members.findIndex((member) => keyOf(member) === page)));
  const order = $("cluster-order").value === "lacking" ? "most words lost first" : "weakest first";
  const how = members.every(({ verified }) => verified === "exact") ? "" : ", by estimate";
  const some = members.length < duplicates ? `; ${number(members.length)} are listed, and the filter finds ${DATA.live ? "any other" : "the others that this report holds"}` : "";
  return [
    h("section.card",
      h("div.canonical", h("h2", pageLink(canonical)), about(canonical, urlLink), reason),
      h("div.members-head", h("h3", counted(duplicates, "duplicate")), h("span.hint", `${size(saved)}, ${order}${how}${some}`)),
      h("div.boxed.members", list),
    ),
    h("section.card", { "aria-label": "The canonical beside the chosen duplicate" }, comparison),
  ];
}

/** What became of a page that is in no cluster. */
function outcomeLine(page, threshold) {
  return h("p", pageLink(page), ` ${OUTCOMES[page.status]}`, page.status === "unique" && ` at ${level(threshold)}`, page.excluded_by && name(page.excluded_by), ".",
    page.has_lookalike && [" It is ", h("a", { href: onward("apart", { filter: page.id }) }, "kept apart from a lookalike"), "."]);
}

/** The cluster of one page. `mark` hears its canonical, if it has one. */
function showCluster(page, mark = () => {}) {
  const answer = page === undefined ? null : source.clusters({ ...clusterQuery(), page, limit: 1, members: MEMBERS_SHOWN });
  return load($("cluster-detail"), answer, (found) => {
    if (!found) return null;
    const [[cluster], [other]] = [found.clusters, found.others];
    mark(cluster?.canonical);
    if (cluster) return clusterDetail(cluster, page);
    const unknown = DATA.live ? ["The index has no current page with the id ", name(page), "."] : "This report does not hold the page that the link names.";
    return h("div.card", { role: "status" }, other ? outcomeLine(other, found.threshold) : unknown);
  });
}

function clusterList(answer, { filter, order }) {
  const { clusters, total, threshold, others, other_count } = answer;
  const { list, add, mark } = choices("Clusters");
  for (const { canonical, duplicates, weakest, lacking } of clusters) {
    const figure = order === "lacking" ? lackingHint(lacking) : `weakest ${similarity(weakest)}`;
    add(h("span.lines", name(canonical.id), about(canonical), h("span.hint", counted(duplicates, "duplicate"), figure && ` · ${figure}`)), () => {
      remember("clusters", { page: keyOf(canonical), diff: null });
      showCluster(keyOf(canonical)).then(() => reveal($("cluster-detail")));
    });
  }
  const page = parameters().get("page") ?? (clusters[0] && keyOf(clusters[0].canonical));
  showCluster(page, (kept) => mark(clusters.findIndex(({ canonical }) => canonical.row === kept?.row)));

  const incomplete = !DATA.live && incompleteNotice(...source.listedPages(filter && !other_count && !total));
  fill($("cluster-count"), `${counted(total, "cluster")} at ${level(threshold)}`,
    incomplete && `; the run has ${number(DATA.overview.totals.clusters)}`);
  const none = filter ? `No page${incomplete ? " in this report" : ""} has that in its id, URL or title.` : "No page has a duplicate.";
  return [
    staleNotice(answer), incomplete,
    total ? [list, moreButton("clusters", clusters.length, total, listClusters)] : !other_count && nothing(none),
    other_count > 0 && h("div.others", others.map((each) => outcomeLine(each, threshold)),
      other_count > others.length && h("p.hint", `The filter matches ${counted(other_count - others.length, "more page")} in no cluster.`)),
  ];
}

function listClusters() {
  select($("cluster-order"), parameters().get("order"));
  const query = { ...clusterQuery(), members: 0 };
  return load($("cluster-list"), source.clusters(query), (answer) => clusterList(answer, query), "Clustering the index…");
}

const showClusters = listView("clusters", "cluster", "order", listClusters);
