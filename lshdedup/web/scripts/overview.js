// The totals, and the duplicates of each site.

const FILES_NAMED = 10;

function tile(label, figure, note, style = "figure") {
  return h("div.card", h("dt", label), h(`dd.${style}`, figure), h("dd.hint", note));
}

function totalsView(overview) {
  const { totals, threshold, exact, rules, empty_files } = overview;
  const listed = (parts) => parts.filter(([count]) => count).map(([count, word]) => `${number(count)} ${word}`).join(" · ");
  const verb = totals.duplicate === 1 ? "is a duplicate" : "are duplicates";
  fill($("headline"),
    totals.duplicate ? `${number(totals.duplicate)} of ${counted(totals.pages, "page")} ${verb}` : `No duplicates among ${counted(totals.pages, "page")}`,
    totals.excluded > 0 && `; ${number(totals.excluded)} ${totals.excluded === 1 ? "is" : "are"} excluded`);
  const kept = [[totals.unique, "unique"], [totals.canonical, "canonical"], [totals.empty, "empty"], [totals.error, "unreadable"]];
  return [
    h("p.lede", `A page goes when its main text is at least ${level(threshold)} like that of a page that is kept${pairsOf(rules) ? ", and no rule keeps the two apart" : ""}. `,
      exact ? "Every drop was confirmed exactly." : "Some similarities are estimates.",
      totals.outside > 0 && ` ${counted(totals.outside, "page")} matched the index given with --against.`),
    staleNotice(overview),
    overview.error_count > 0 && h("p.notice", `${counted(overview.error_count, "page")} could not be read; see the foot of this view.`),
    empty_files.length > 0 && h("p.notice", "Empty, and perhaps cut off: ", empty_files.slice(0, FILES_NAMED).map((file, at) => [at > 0 && ", ", name(file)]),
      empty_files.length > FILES_NAMED && ` and ${number(empty_files.length - FILES_NAMED)} more`, "."),
    overview.without_evidence > 0 && h("p.notice", `The index has no evidence of ${number(overview.without_evidence)} of its pages, so only copies of those count as duplicates. Run `,
      h("code", "lshdedup migrate"), " on it, or add them again."),
    overview.partial > 0 && h("p.notice", `${counted(overview.partial, "kept page")} had very many lookalikes and met only the likeliest of them, so a duplicate may remain.`),
    h("dl.tiles",
      tile("Pages", number(totals.pages), [`${size(totals.bytes)} on ${counted(overview.site_count, "site")}`,
        totals.skipped > 0 && `; ${number(totals.skipped)} more skipped as not pages`]),
      tile("Kept", number(totals.pages - totals.duplicate - totals.excluded), listed(kept)),
      tile("Duplicates", number(totals.duplicate), `${percent(totals.duplicate, totals.pages)} of pages, in ${counted(totals.clusters, "cluster")}`, "figure.goes"),
      pairsOf(rules) > 0 && tile("Kept apart", h("a", { href: "#apart" }, number(pairsOf(rules))), "pairs that are alike, but different pages"),
      totals.excluded > 0 && tile("Excluded", number(totals.excluded), ["for a passage given with ", h("code", "--exclude")], "figure.goes"),
      tile("Space saved", size(totals.saved), `${percent(totals.saved, totals.bytes)} of the pages' bytes`),
    ),
  ];
}

function overviewTables({ rules, sites, site_count, excluded, errors, error_count, error_files, error_file_count, totals }) {
  const share = (site) => h("span.share", meter(site.duplicates / site.pages), percent(site.duplicates, site.pages));
  const some = (shown, all, which) => shown < all && `The ${number(shown)} ${which}, of ${number(all)}.`;
  return [
    pairsOf(rules) > 0 && card("Pairs kept apart", null, table("Rules", [
      ["Rule", ([rule]) => h("a", { href: route("apart", { rule }) }, rule)],
      ["Why both stay", ([rule]) => EXPLANATIONS[rule]],
      ["Pairs", ([, pairs]) => number(pairs), "number"],
    ], Object.entries(rules))),
    sites.length > 0 && card("Duplicates by site", some(sites.length, site_count, "sites with the most duplicates"), table("Sites", [
      ["Site", (site) => name(site.site || "(no site)")],
      ["Pages", (site) => number(site.pages), "number"],
      ["Duplicates", (site) => number(site.duplicates), "number"],
      ["Share", share, "number"],
      ["Saved", (site) => size(site.saved), "number"],
    ], sites)),
    excluded.length > 0 && card("Excluded pages", some(excluded.length, totals.excluded, "first"), table("Excluded pages", [
      ["Page", (page) => h("span.lines", pageCell(page), page.source !== page.id && h("span.hint", origin(page)))],
      ["Holds a passage of", (page) => name(page.excluded_by)],
      ["The passage", (page) => h("p.prose", { dir: "auto" }, page.passage), "edits"],
    ], excluded)),
    errors.length > 0 && card("Unreadable pages by file", some(error_files.length, error_file_count, "files with the most"), table("Files", [
      ["File", (file) => name(file.source || "(no file)")],
      ["Unreadable", (file) => number(file.errors), "number"],
    ], error_files)),
    errors.length > 0 && card(totals.error ? "Unreadable pages, all kept" : "Pages whose latest visit could not be read",
      some(errors.length, error_count, "first of their files"), table("Unreadable pages", [
        ["Page", (error) => name(error.id)],
        ["Read from", origin],
        ["Cause", (error) => h("bdi.name", plain(error.reason))],
      ], errors)),
  ];
}

async function showOverview() {
  fill($("overview-tables")); // or they would outlive an error
  const tables = (overview) => fill($("overview-tables"), overviewTables(overview));
  const totals = load($("totals"), source.overview(), (overview) => (tables(overview), totalsView(overview)), "Clustering the index…");
  await Promise.all([totals, load($("threshold-status"), source.thresholds(), showThresholds, "Trying other thresholds…")]);
}
