// Site verdicts and recent changes.

const VERDICTS = {
  quiet: "No text changed.",
  template: "Only the frame changed.",
  content: "Some pages are new or changed.",
  redesign: "Header and footer are both new.",
  down: "Over half of the visits were refused or failed.",
};

/** The kind of a change, with where the page went or what its server answered. */
function changeLabel({ change, location, status }) {
  return [tag(change), location && h("span.hint", " to ", urlLink(location)), status && h("span.hint", ` answered ${status}`)];
}

/** The lines of `changes --diff`, with their [-removed-] and {+added+} words marked. */
function changeDiff({ diff, change, regions }) {
  const marked = (part, at) => (at % 2 ? h(part[0] === "[" ? "del" : "ins", part.slice(2, -2)) : part);
  const lacksText = regions.includes("main") && !/^main: /m.test(diff) && ["content", "template"].includes(change);
  return [
    diff && diff.split("\n").map((line) => h("p.prose", { dir: "auto" }, line.split(/(\[-.*?-\]|\{\+.*?\+\})/).map(marked))),
    lacksText && h("p.hint", "Word diffs need the text of both versions; ", h("code", "add --keep-text"), " keeps it."),
  ];
}

function changesView({ sites, site_count, changes, more, earlier }, { since, all }) {
  const seen = (site) => Object.entries(site.counts).map(([change, count]) => `${number(count)} ${change}`).join(" · ") || "none";
  const recrawl = (site) => site.recrawl_count
    ? h("details", h("summary", counted(site.recrawl_count, "page")), site.recrawl.map((id) => h("div", name(id))),
      site.recrawl.length < site.recrawl_count && h("p.hint", h("code", "lshdedup changes --sites"), " lists them all."))
    : "–";
  const someSites = sites.length < site_count ? ` The ${number(sites.length)} most pressing of ${number(site_count)} are shown.` : "";
  const span = earlier ? ["the visits since ", time(earlier), ", the nearest time for which this report has verdicts"]
    : since ? `the visits since ${since}` : "the 24 hours up to the site's latest visit";
  const kinds = all ? "Every new version of a page." : "Pages that are new, gone, moved, unreachable, or changed in content or metadata.";
  return [
    card("Site verdicts", ["Each covers ", span, `.${someSites}`],
      sites.length ? table("Site verdicts", [
        ["Site", (site) => name(site.site || "(no site)")],
        ["Verdict", (site) => [tag(site.verdict), " ", h("span.hint", VERDICTS[site.verdict])]],
        ["Pages seen", seen],
        ["To recrawl", recrawl],
      ], sites) : nothing(since ? "No site was visited in that time." : "The index has no pages yet.")),
    card("Recent changes", `${kinds}${more ? ` The latest ${number(changes.length)} are shown.` : ""}`,
      changes.length ? table("Recent changes", [
        ["When", (change) => time(change.at)],
        ["Page", pageCell],
        ["Change", changeLabel],
        ["What changed", (change) => [change.regions.map((region) => tag(region)), changeDiff(change)], "edits"],
        ["Main, to before", (change) => similarity(change.similarity), "number"],
      ], changes, 25) : nothing("Nothing has changed.")),
  ];
}

function showChanges(state) {
  const query = { ...(state.get("since") && { since: state.get("since") }), all: state.has("all") };
  $("changes-since").value = query.since ?? "";
  $("changes-all").checked = query.all;
  return load($("changes-body"), source.changes(query), (changes) => changesView(changes, query));
}

$("changes-controls")?.addEventListener("change", () => {
  remember("changes", { since: $("changes-since").value.trim(), all: $("changes-all").checked });
  showChanges(parameters());
});
