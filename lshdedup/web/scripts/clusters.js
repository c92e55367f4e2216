// The list of clusters, and one cluster with any of its members beside the canonical.

const CLUSTERS_AT_ONCE = 50;

function clusterDetail({ canonical, reason, duplicates, saved, members }) {
  const comparison = h("div");
  const { list, add, chooseFirst } = choices("Duplicates");
  for (const member of members) {
    add([name(member.id), score(member.similarity)], () => showPair(comparison, canonical, member, ["Kept", "Dropped"]));
  }
  chooseFirst();
  const how = DATA.overview?.exact ? "" : ", by estimate";
  const some = members.length < duplicates ? `; ${number(members.length)} are listed${DATA.live ? ", and the filter finds any other" : ""}` : "";
  return [
    h("section.card",
      h("div.canonical",
        h("h2", pageLink(canonical)),
        h("p", tag("kept", "Why it was kept"), " ", h("bdi.name", reason)),
      ),
      h("div.members-head", h("h3", counted(duplicates, "duplicate")), h("span.hint", `${size(saved)}, weakest first${how}${some}`)),
      h("div.boxed.members", list),
    ),
    h("section.card", { "aria-label": "The canonical beside the chosen duplicate" }, comparison),
  ];
}

function clusterList(first, query) {
  const { list, add, chooseFirst } = choices("Clusters");
  const more = h("button.more", "Show more");
  const append = ({ clusters, total }) => {
    const added = clusters.map((cluster) => add([
      h("span.lines", name(cluster.canonical.id), h("span.hint", `${counted(cluster.duplicates, "duplicate")} · weakest ${similarity(cluster.weakest)}`)),
    ], (byUser) => {
      fill($("cluster-detail"), clusterDetail(cluster));
      if (byUser) reveal($("cluster-detail"));
    }));
    more.hidden = list.children.length >= total;
    return added;
  };
  const problem = h("div");
  more.onclick = () => load(problem, source.clusters({ ...query, offset: list.children.length }), (page) => append(page)[0]?.focus());

  const held = !DATA.live && DATA.clusters.length < DATA.overview.totals.clusters;
  fill($("cluster-count"), `${counted(first.total, "cluster")} at ${level(first.threshold)}`,
    held && `; the run has ${number(DATA.overview.totals.clusters)}`);
  fill($("cluster-detail"));
  append(first);
  chooseFirst();
  const none = query.filter ? `No cluster${held ? " in this report" : ""} matches the filter.` : "No page has a duplicate.";
  return first.total ? [staleNotice(first), list, more, problem] : [staleNotice(first), nothing(none)];
}

function showClusters(parameters) {
  const [filter, order] = [$("cluster-filter"), $("cluster-order")];
  if (parameters.has("filter")) filter.value = parameters.get("filter");
  const refresh = () => {
    const query = { order: order.value, filter: filter.value.trim(), offset: 0, limit: CLUSTERS_AT_ONCE };
    if (parameters.has("threshold")) query.threshold = parameters.get("threshold");
    return load($("cluster-list"), source.clusters(query), (page) => clusterList(page, query), "Clustering the index…");
  };
  let typing;
  filter.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, DATA.live ? 200 : 0);
  };
  order.onchange = refresh;
  return refresh();
}
