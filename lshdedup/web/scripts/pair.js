// Two pages compared: the similarity of each region, a word diff, and the fingerprints aligned.

const PRINT_PARTS = [[0, 5], [5, 10], [10, 30], [30, 35], [35, 40]];

/** Rows are [label, fingerprint]. Characters of a row that differ from the row above are marked. */
function fingerprints(rows) {
  const part = (print, above, [start, end]) =>
    h("code", [...print.slice(start, end)].map((c, at) => (above && above[start + at] !== c ? h("mark", c) : c)));
  return h("div.scroll", h("div.prints",
    h("span.who"),
    REGIONS.map((region) => h(`span.label.${region}`, region)),
    rows.map(([label, print], at) => [
      h("span.who.hint", label),
      PRINT_PARTS.map((range) => part(print, rows[at - 1]?.[1], range)),
    ]),
  ));
}

const differs = ({ kind }) => kind === "removed" || kind === "added";

function piece({ kind, text }) {
  if (kind === "same") return text;
  const words = text.trimEnd();
  return [h({ removed: "del", added: "ins", gap: "span.gap" }[kind], words), text.slice(words.length)];
}

/** One row for each stretch between gaps, with the first text on the left and the second on the right. */
function hunks(pieces) {
  const stretches = [[]];
  for (const next of pieces) {
    if (next.kind === "gap") stretches.push([]);
    else stretches.at(-1).push(next);
  }
  const column = (stretch, at, hidden) => h("div.prose", { dir: "auto" },
    at > 0 && h("span.gap", "… "),
    stretch.filter(({ kind }) => kind !== hidden).map(piece),
    at < stretches.length - 1 && h("span.gap", " …"),
  );
  return stretches.map((stretch, at) =>
    stretch.length > 0 && h("div.hunk", column(stretch, at, "added"), column(stretch, at, "removed")));
}

/** With `choose`, each region's name is a button that asks for its diff. */
function regionScores({ a, b, regions, region: shown }, choose) {
  return h("dl.regions", REGIONS.map((region) => {
    const [first, second] = [a.words[region], b.words[region]];
    const words = first === second ? counted(first, "word") : `${number(first)} → ${counted(second, "word")}`;
    const value = first || second ? regions[region] : null;
    const button = choose && (first || second) &&
      h("button", { "aria-pressed": region === shown, title: `Show what differs in ${region}`, onclick: () => choose(region) }, region);
    return h(`div.${region}`,
      h("dt", button || region), h("dd", score(value)), h("dd", meter(value ?? 0)), h("dd.hint", first || second ? words : "no words"));
  }));
}

function diffHeads(pages, labels) {
  const head = (page, at) => h("div",
    tag(at ? "dropped" : "kept", labels[at]),
    page.id !== null && pageLink(page),
    about(page, urlLink) || titleOf(page),
    page.id !== null && page.source !== page.id && h("span.hint", origin(page)),
    page.missing && h("span.missing", `No text: ${page.missing}`),
  );
  return h("div.hunk.heads", pages.map(head));
}

function diffBody({ diff, diff_cut, region }) {
  if (!diff) return h("p.hint", "A diff needs the text of both pages.");
  if (!diff.some(differs)) {
    return [h("p.hint", `The ${region} text is the same in both.`), diff.length > 0 && h("p.prose", { dir: "auto" }, diff.map(piece))];
  }
  return [hunks(diff), diff_cut && h("p.hint", "The diff is cut short here. ", DATA.live ? "Each page's own view has its whole text." : whereToSeeMore())];
}

const whereToSeeMore = () => [h("code", "lshdedup serve"), " shows any pair at length", DATA.overview.exact && [", once ", h("code", "lshdedup add"), " has put the pages in an index"], "."];

/** Why the similarity that a page was listed at is not the one that its comparison shows. */
function listedNotice(pair, { similarity: listed, basis, threshold, region = "main" }) {
  const shown = pair.regions[region];
  if (basis === "own") {
    return h("p.notice", `Listed at ${similarity(listed)}, measured on the pages' own text. The site's template or the other page `,
      "showed that main, as first found, held too much or too little. The figures below are of the regions as first found.");
  }
  return pair.exact && similarity(shown) !== similarity(listed) && h("p.notice",
    `Listed at ${similarity(listed)}, an estimate from the signatures, which is all that an index keeps for matching. The exact similarity is ${similarity(shown)}`,
    shown < threshold ? [`, below the threshold of ${level(threshold)}. `, h("code", "dedup"), " confirms each pair exactly."] : ".");
}

function pairView(pair, listed, labels, choose) {
  const sides = [pair.a, pair.b];
  const known = sides.every((side) => side.fingerprint);
  return h("div.pair",
    listedNotice(pair, listed),
    known && [
      h("h3", "Similarity of each region ", h("span.hint.folder", pair.exact ? "exact" : "estimated from signatures")),
      regionScores(pair, pair.diff && choose),
      h("h3", "Fingerprints"),
      fingerprints(sides.map((side, at) => [labels[at], side.fingerprint])),
    ],
    h("h3", `What differs in ${pair.region} `, pair.diff?.some(differs) && h("span.hint.folder", "marked words are in that page alone")),
    h("div.diff", diffHeads(sides, labels), diffBody(pair)),
  );
}

/** The server compares a query with a listed page in any region. The tiles choose which, and `view` remembers it. */
async function showLivePair(target, query, listed, labels, view, region = view && parameters().get("diff")) {
  const choose = async (next) => {
    if (view) remember(view, { diff: next });
    await showLivePair(target, query, listed, labels, view, next);
    target.querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
  };
  const answer = source.compare(query, { id: listed.id }, region || listed.region);
  await load(target, answer, (pair) => pairView(pair, listed, labels, choose));
}

function showPair(target, kept, other, labels, view) {
  if (DATA.live) return showLivePair(target, { id: kept.id }, other, labels, view);
  const leftOut = () => h("div.pair", h("div.diff",
    diffHeads([kept, other], labels), h("p.hint", "This comparison was left out to keep the report small. ", whereToSeeMore())));
  return load(target, source.pair(kept, other), (pair) => (pair ? pairView(pair, other, labels) : leftOut()));
}
