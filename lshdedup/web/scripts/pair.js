// Two pages compared: the similarity of each region, a word diff, and the fingerprints aligned.

const PRINT_PARTS = [[0, 5], [5, 10], [10, 30], [30, 35], [35, 40]];
const FOLD_CHARACTERS = 150; // that stay in sight at each end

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
  return [h({ removed: "del", added: "ins", gap: "span.gap" }[kind], words.replace(/\n\s*\n/g, "\n")), text.slice(words.length)];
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
    about(page, urlLink),
    page.id !== null && page.source !== page.id && h("span.hint", origin(page)),
    page.missing && h("span.missing", `No text: ${page.missing}`),
  );
  return h("div.hunk.heads", pages.map(head));
}

function diffBody({ diff, diff_cut, region, own }) {
  if (!diff) return h("p.hint", "A diff needs the text of both pages.");
  if (!diff.some(differs)) {
    return [h("p.hint", `The ${own ? "compared" : region} text is the same in both.`), diff.length > 0 && h("p.prose", { dir: "auto" }, diff.map(piece))];
  }
  return [hunks(diff), diff_cut && h("p.hint", "The diff is cut short here. ", DATA.live ? "Each page's own view has its whole text." : whereToSeeMore())];
}

const whereToSeeMore = () => [h("code", "lshdedup serve"), " shows any pair at length", DATA.of_run && [", once ", h("code", "lshdedup add"), " has put the pages in an index"], "."];

/** Two texts, each as stretches of one kind. */
function sideBySide(...texts) {
  const stretch = ({ kind, text }) =>
    h({ plain: "span", template: "span.template", shared: "mark.shared", gap: "span.gap" }[kind], kind === "shared" ? text : folded(text));
  return h("div.hunk", texts.map((stretches) => h("div.prose", { dir: "auto" }, stretches.map(stretch))));
}

/** A long text with its middle behind a button. */
function folded(text) {
  if (text.length < 4 * FOLD_CHARACTERS) return text;
  const boundary = (at) => at + Math.max(0, text.slice(at, at + 30).search(/\s/)) + /[\udc00-\udfff]/.test(text[at]);
  const [start, stop] = [FOLD_CHARACTERS, text.length - FOLD_CHARACTERS].map(boundary);
  const unfold = ({ target }) => {
    const middle = h("span", { tabindex: -1 }, text.slice(start, stop));
    target.replaceWith(middle);
    middle.focus({ preventScroll: true });
  };
  return [text.slice(0, start), h("button.fold", { onclick: unfold }, "Show the rest"), text.slice(stop)];
}

/** How much of each main the other holds. */
function containment({ similarity: both, a_in_b, b_in_a }, [a, b]) {
  const share = (part) => percent(part < 1 ? Math.min(part, 0.999) : 1, 1);
  return both > 0 && both < 1 && a_in_b !== null &&
    h("p.hint.containment", `Share of its main text that the other page has: ${a} ${share(a_in_b)}, ${b} ${share(b_in_a)}.`);
}

/** What a listed similarity was measured on, and why that is not what its comparison shows for the region. */
function listedNotice(pair, { similarity: listed, basis, verified, kept_apart, region = "main" }) {
  const shown = pair.own?.similarity ?? pair.regions[region];
  const isOther = pair.exact && similarity(shown) !== similarity(listed);
  if (basis !== "own" && !isOther) return null;
  return h("p.notice", `Listed at ${similarity(listed)}`,
    basis === "own" && `, measured on the pages' own text${pair.own ? ", without their site's template" : ""}`,
    isOther && (verified === "exact" || kept_apart
      ? `. As they stand the texts are ${similarity(shown)} alike, but ${pair.own || DATA.of_run ? "" : "a site's template is left out, and "}words that the other page shows elsewhere count as shared`
      : `, an estimate from the signatures. The exact similarity is ${similarity(shown)}`),
    ".");
}

/** What the dropped page would take with it, main first. */
function lackingView({ lacking }) {
  const regions = Object.keys(lacking).sort((a, b) => (b === "main") - (a === "main"));
  return h("div.diff.lacking", regions.length
    ? regions.map((region) => h("p.prose", { dir: "auto" }, tag(region), " ", folded(lacking[region])))
    : h("p.hint", "Nothing: the kept page shows all its words."));
}

/** A diff of each thing that the rule may rest on. */
function groundsView({ grounds }) {
  const cell = (kind, pieces) => h("div.prose", { dir: "auto" }, tag("field", kind), " ", pieces.length ? pieces.map(piece) : h("span.gap", "none of its own"));
  return h("div.diff.grounds", Object.entries(grounds).map(([kind, pieces]) =>
    h("div.hunk", ["added", "removed"].map((hidden) => cell(kind, pieces.filter((each) => each.kind !== hidden))))));
}

function pairView(pair, listed, labels, choose) {
  const sides = [pair.a, pair.b];
  const heading = (title, hint) => h("h3", title, " ", hint && h("span.hint.folder", hint));
  return h("div.pair",
    listedNotice(pair, listed),
    listed.kept_apart && Object.keys(pair.grounds).length > 0 && [heading("What sets them apart"), groundsView(pair)],
    pair.exact && labels[1] === "Dropped" && [heading("What only the dropped page has"), lackingView(pair)],
    pair.own && [
      heading("The text that was compared", "greyed text is the site's template, and was left out"),
      h("div.diff.own", diffHeads(sides, labels), sideBySide(pair.own.a, pair.own.b)),
    ],
    sides.every((side) => side.fingerprint) && [
      heading("Similarity of each region", pair.exact ? pair.own && "template included" : "estimated from signatures"),
      regionScores(pair, pair.exact && choose),
      containment(pair, labels),
      heading("Fingerprints"),
      fingerprints(sides.map((side, at) => [labels[at], side.fingerprint])),
    ],
    heading(`What differs in ${pair.own ? "the compared text" : pair.region}`, pair.diff?.some(differs) && "marked words are in that text alone"),
    h("div.diff", !pair.own && diffHeads(sides, labels), diffBody(pair)),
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
