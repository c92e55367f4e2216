// The list of clusters, and one cluster with any of its members beside the canonical.

const CLUSTERS_AT_ONCE = 50;
const MOST_CLUSTERS = 10_000;
const MEMBERS_SHOWN = 500;
const EXCLUDED_SHOWN = 5;

/** How the address names a page. In a run ids may repeat, and in an index rows may move. */
const keyOf = (page) => (DATA.live ? page.id : String(page.row));

function clusterQuery() {
  const threshold = DATA.live && parameters().get("threshold");
  return { order: $("cluster-order").value, filter: $("cluster-filter").value.trim(), ...(threshold && { threshold }) };
}

function clusterDetail({ canonical, duplicates, saved, members }, threshold, page) {
  const [comparison, reason] = [h("div"), h("bdi.name")];
  const { list, add, choose } = choices("Duplicates");
  for (const member of members) {
    add([h("span.lines", name(member.id), about(member)), h("span.basis", member.basis === "own" && h("span.hint", "own text "), score(member.similarity))], (byUser) => {
      if (byUser) remember("clusters", { page: keyOf(member), diff: null });
      fill(reason, member.reason);
      showPair(comparison, canonical, { ...member, threshold }, ["Kept", "Dropped"], "clusters");
    });
  }
  choose(Math.max(0, members.findIndex((member) => keyOf(member) === page)));
  const how = members.every(({ verified }) => verified === "exact") ? "" : ", by estimate";
  const some = members.length < duplicates ? `; ${number(members.length)} are listed, and the filter finds ${DATA.live ? "any other" : "the others that this report holds"}` : "";
  return [
    h("section.card",
      h("div.canonical",
        h("h2", pageLink(canonical)),
        about(canonical, urlLink),
        h("p", tag("kept", "Kept over the chosen duplicate"), " ", reason),
      ),
      h("div.members-head", h("h3", counted(duplicates, "duplicate")), h("span.hint", `${size(saved)}, weakest first${how}${some}`)),
      h("div.boxed.members", list),
    ),
    h("section.card", { "aria-label": "The canonical beside the chosen duplicate" }, comparison),
  ];
}

/** The cluster of one page. `mark` hears its canonical, if it has one. */
function showCluster(page, mark = () => {}) {
  const answer = page === undefined ? null : source.clusters({ ...clusterQuery(), page, limit: 1, members: MEMBERS_SHOWN });
  return load($("cluster-detail"), answer, (found) => {
    if (!found) return null;
    const [cluster] = found.clusters;
    mark(cluster?.canonical);
    if (cluster) return clusterDetail(cluster, found.threshold, page);
    return h("p.card", { role: "status" },
      DATA.live ? [pageLink({ id: page }), ` has no duplicates at ${level(found.threshold)}.`] : "This report does not hold the page that the link names.");
  });
}

/** What a report that could not hold every dropped page must say. */
function incompleteNotice() {
  if (DATA.live) return null;
  const { totals, excluded } = DATA.overview;
  const duplicates = DATA.clusters.reduce((sum, { members }) => sum + members.length, 0);
  const parts = [[duplicates, totals.duplicate, "duplicate"], [excluded.length, totals.excluded, "excluded page"]]
    .filter(([listed, all]) => listed < all).map(([listed, all, noun]) => `${number(listed)} of ${counted(all, noun)}`);
  return parts.length > 0 && h("p.notice", `This report is incomplete: it lists ${parts.join(" and ")}, `,
    "so a page that is not found here may still have been dropped. The rows of ", h("code", DATA.of_run ? "dedup --json" : "clusters --json"), " name them all.");
}

/** An excluded page is in no cluster, and would otherwise seem to have been kept. */
function excludedNotice({ excluded = [] }) {
  const lines = excluded.slice(0, EXCLUDED_SHOWN).map((page) => h("p", name(page.id), " was excluded for a passage of ", name(page.excluded_by), "."));
  const others = excluded.length - lines.length;
  return lines.length > 0 && h("div.notice", lines, others > 0 && h("p", `The filter matches ${counted(others, "more excluded page")}.`));
}

function clusterList(answer, filter) {
  const { clusters, total, threshold } = answer;
  const { list, add, mark } = choices("Clusters");
  for (const { canonical, duplicates, weakest } of clusters) {
    const summary = h("span.hint", `${counted(duplicates, "duplicate")} · weakest ${similarity(weakest)}`);
    add(h("span.lines", name(canonical.id), about(canonical), summary), () => {
      remember("clusters", { page: keyOf(canonical), diff: null });
      showCluster(keyOf(canonical)).then(() => reveal($("cluster-detail")));
    });
  }
  const page = parameters().get("page") ?? (clusters[0] && keyOf(clusters[0].canonical));
  showCluster(page, (kept) => mark(clusters.findIndex(({ canonical }) => canonical.row === kept?.row)));

  // The whole list is asked for again, since the index may have changed under the part that is on show.
  const showMore = async () => {
    remember("clusters", { shown: clusters.length + CLUSTERS_AT_ONCE });
    await listClusters();
    [...$("cluster-list").querySelectorAll("li button")].slice(0, clusters.length + 1).at(-1)?.focus();
  };
  const more = clusters.length < Math.min(total, MOST_CLUSTERS) && h("button.more", { onclick: showMore }, "Show more");
  const incomplete = incompleteNotice();
  fill($("cluster-count"), `${counted(total, "cluster")} at ${level(threshold)}`,
    incomplete && `; the run has ${number(DATA.overview.totals.clusters)}`);
  const none = filter ? `No cluster${incomplete ? " in this report" : ""} matches the filter.` : "No page has a duplicate.";
  return [staleNotice(answer), incomplete, excludedNotice(answer), total ? [list, more] : nothing(none)];
}

function listClusters() {
  const limit = Math.min(Math.max(parseInt(parameters().get("shown")) || 0, CLUSTERS_AT_ONCE), MOST_CLUSTERS);
  const query = { ...clusterQuery(), limit, members: 0 };
  return load($("cluster-list"), source.clusters(query), (answer) => clusterList(answer, query.filter), "Clustering the index…");
}

function showClusters(state) {
  $("cluster-filter").value = state.get("filter") ?? "";
  select($("cluster-order"), state.get("order"));
  if (DATA.live) $("cluster-threshold").value = state.get("threshold") ?? DATA.threshold;
  fill($("cluster-detail"));
  return listClusters();
}

function changeClusters(changes) {
  remember("clusters", { shown: null, ...changes });
  listClusters();
}

let typing;
$("cluster-filter").oninput = ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(changeClusters, DATA.live ? 200 : 50, { filter: target.value, page: null, diff: null });
};
$("cluster-order").onchange = ({ target }) => changeClusters({ order: target.value, page: null, diff: null });
if (DATA.live) $("cluster-threshold").onchange = ({ target }) => target.reportValidity() && changeClusters({ threshold: target.value });
