// Site verdicts and recent changes.

const VERDICTS = {
  quiet: "No text changed.",
  template: "Only the frame changed.",
  content: "Some pages are new or changed.",
  redesign: "Header and footer are both new.",
};

function changesView({ sites, site_count, changes, more }) {
  const seen = (site) => Object.entries(site.counts).map(([change, count]) => `${number(count)} ${change}`).join(" · ");
  const recrawl = (site) => site.recrawl_count
    ? h("details", h("summary", counted(site.recrawl_count, "page")), site.recrawl.map((id) => h("div", name(id))),
      site.recrawl.length < site.recrawl_count && h("p.hint", h("code", "lshdedup changes --sites"), " lists them all."))
    : "–";
  const someSites = sites.length < site_count ? ` The ${number(sites.length)} most pressing of ${number(site_count)} are shown.` : "";
  return [
    card("Site verdicts", `Each covers the 24 hours up to the site's latest visit.${someSites}`,
      sites.length ? table([
        ["Site", (site) => name(site.site || "(no site)")],
        ["Verdict", (site) => [tag(site.verdict), " ", h("span.hint", VERDICTS[site.verdict])]],
        ["Pages seen", seen],
        ["To recrawl", recrawl],
      ], sites) : nothing("The index has no pages yet.")),
    card("Recent changes", `Pages that are new, gone, or changed in content or metadata.${more ? ` The latest ${number(changes.length)} are shown.` : ""}`,
      changes.length ? table([
        ["When", (change) => time(change.at)],
        ["Page", pageLink],
        ["Change", (change) => tag(change.change)],
        ["Regions", (change) => change.regions.map((region) => tag(region))],
        ["Main, to before", (change) => similarity(change.similarity), "number"],
      ], changes, 25) : nothing("Nothing has changed.")),
  ];
}

const showChanges = () => load($("changes-body"), source.changes(), changesView);
