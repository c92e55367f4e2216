// One page of the index: its text coloured by region, and its history.

function regionBlock(region, words, text) {
  return h(`div.region.${region}`,
    h("div", h("h3", region), h("p.hint", counted(words, "word"))),
    text && h("div.prose", { dir: "auto", tabindex: 0, role: "region", "aria-label": `Text of ${region}` }, text),
  );
}

function versionView(version, before) {
  const prints = [["Before", before?.fingerprint], ["After", version.fingerprint]];
  const line = (label, pieces) => h("div.diff", h("p.prose", { dir: "auto" }, label, " ", pieces.map(piece)));
  return h("div.version.pair",
    h("p", time(version.at), " ", changeLabel(version), version.regions.map((region) => tag(region)),
      version.similarity !== null && h("span.hint", ` main is ${similarity(version.similarity)} like the version before`)),
    prints.every(([, print]) => print) && fingerprints(prints),
    version.diffs.map(({ region, pieces }) => line(tag(region), pieces)),
    version.edits.map(({ field, pieces }) => line(tag("field", field), pieces)),
  );
}

function pageView({ page, site, texts, history, versions, outage }) {
  $("page-title").textContent = plain(page.title) || "Page";
  const fact = (label, value) => value && [h("dt", label), h("dd", value)];
  return [
    h("p.lede", name(page.id)),
    outage && h("p.notice", "Unreachable since ", time(outage.since), `, when it answered ${outage.status}. Its last version stands.`),
    h("section.card.pair",
      h("dl.facts",
        fact("URL", page.url && urlLink(page.url)),
        fact("Site", site && name(site)),
        fact("Read from", origin(page)),
        fact("See also", !["gone", "moved"].includes(history[0]?.change) && [
          h("a", { href: onward("search", { id: page.id }) }, "Similar pages"), " · ",
          h("a", { href: onward("clusters", { page: page.id }) }, "Its cluster"),
        ]),
      ),
      page.fingerprint && fingerprints([["Fingerprint", page.fingerprint]]),
    ),
    card("Text by region", null,
      page.missing && h("p.notice.missing", `No text: ${page.missing}`),
      REGIONS.map((region) => (page.words[region] > 0 || texts?.[region]) && regionBlock(region, page.words[region], texts?.[region]))),
    card("History", versions > history.length && `The latest ${number(history.length)} of ${counted(versions, "version")}.`,
      history.map((version, at) => versionView(version, history[at + 1]))),
  ];
}

function showPage(state) {
  $("page-title").textContent = "Page";
  fill($("page-body"));
  return load($("page-body"), source.page(state.get("id") ?? ""), pageView);
}
