// The search box and its results. The server decides what an input is, unless "Read as" says.

const RESULTS_SHOWN = 50;
const DIFFED_FROM = 0.5; // of pages that are less alike, the shared words say more than the others
const LONGEST_IN_ADDRESS = 200_000; // characters, once encoded; browsers refuse an address of a megabyte
const READ_AS = { id: "this page", html: "this HTML", text: "this text" };

// What no address can hold, {name, content} of a file or {name, typed}, lies in the tab's history, and here.
let held = null;

/** The query beside a page that has some of its words. Without the page's text, the search's own passages are shown. */
function sharedView({ a, b, in_a, in_b }, { covered, query_in_page, passages = [] }) {
  const share = covered ?? query_in_page;
  const quoted = ({ text, words }) => h("p.prose", { dir: "auto" }, text ? h("mark.shared", text) : `A passage of about ${counted(words, "word")}`);
  return h("div.pair",
    h("h3", share ? `This page has about ${percent(share, 1)} of the query ` : "Shared passages ", in_a && h("span.hint.folder", "marked words are in both")),
    h("div.diff", diffHeads([a, b], ["Query", "Match"]), in_a ? sideBySide(in_a, in_b) : passages.map(quoted)),
  );
}

/** Marks for a distant page, and a diff for a near one or one with nothing to mark. */
function showMatch(target, query, match, region) {
  const showDiff = () => showLivePair(target, query, { ...match, region }, ["Query", "Match"], "search");
  if (region !== "main" || match.similarity >= DIFFED_FROM) return showDiff();
  return load(target, source.shared(query, { id: match.id }), (shared) => (shared.in_a?.length === 0 ? void showDiff() : sharedView(shared, match)));
}

function resultsView({ query, label, region, threshold, id, matches, passages, notes }) {
  const preface = [id !== null && h("p.lede", "Searched for the stored page ", pageLink({ id })), notes.map((note) => h("p.notice", note))];
  const all = [...matches, ...passages];
  if (!all.length) return [preface, h("div.card", { role: "status" }, `No page was found that shares any of ${label}, in ${region}.`,
    region === "main" && " A shared passage of under 20 words may be missed.")];
  const comparison = h("div");
  const { list, add, choose } = choices("Similar pages");
  const lines = new Map(all.map((match) => [match.id, h("span.lines", name(match.id))]));
  for (const match of all) {
    const figure = match.passages ? h("span.hint", `holds ${percent(match.covered, 1)}`) : [match.verified === "estimate" && h("span.hint", "about "), score(match.similarity)];
    add([lines.get(match.id), h("span.basis", figure)], (byUser) => {
      if (byUser) remember("search", { match: match.id, diff: null });
      showMatch(comparison, query, match, region);
      if (byUser) reveal(comparison);
    });
  }
  choose(Math.max(0, all.findIndex((match) => match.id === parameters().get("match"))));
  // Names come from the database, for which a search does not wait.
  source.names([...lines.keys()]).then((pages) => pages.forEach((page) => lines.get(page.id).append(...present(about(page)))), () => {});
  const near = matches.filter((match) => match.similarity >= threshold).length;
  if (near) list.children[near]?.before(h("li.hint.group", `The nearest below ${level(threshold)}`));
  const summary = near
    ? `${near === RESULTS_SHOWN ? "The best " : ""}${counted(near, "page")} at least ${level(threshold)} like ${label}, in ${region}`
    : `The nearest to ${label}, in ${region}; ${all.length > 1 ? "all are" : "it is"} below ${level(threshold)}`;
  return [preface, h("div.split",
    h("div.card.flush.browser", h("div", h("p.hint.group", { role: "status" }, summary), list)),
    h("section.card", { "aria-label": "The query beside the chosen page" }, comparison),
  )];
}

/** The page that the address names, as the API takes it. */
function askedPage(state) {
  if (state.has("id")) return { id: state.get("id") };
  if (state.has("held") && !held) throw new Error(`A link cannot carry ${state.get("held")}; choose or paste it again.`);
  const kind = $("query-kind").value;
  if (held?.content !== undefined) return kind && kind !== "id" ? { [kind]: held.content, base64: true } : { file: held };
  const typed = $("query").value;
  return { [kind || "typed"]: kind === "id" ? typed.trim() : typed };
}

async function findPages(state) {
  const options = { region: $("query-region").value, threshold: $("query-threshold").valueAsNumber };
  const { typed, ...page } = { ...askedPage(state), url: $("query-url").value };
  const found = await source.search({ typed, ...page, region: options.region, nearest: RESULTS_SHOWN });
  const query = found.id !== null ? { id: found.id } : { ...page, ...(typed !== undefined && { [found.read_as]: typed }) };
  return { ...found, ...options, query, label: held?.content !== undefined ? held.name : READ_AS[found.read_as] };
}

function showSearch(state) {
  held = [history.state, held].find((each) => each && each.name === state.get("held")) ?? null;
  if (held) history.replaceState(held, "");
  $("query").value = held?.typed ?? state.get("id") ?? state.get("q") ?? "";
  fill($("query-held"), held && [h("bdi", held.name), " is kept for reload and Back, but a copied link cannot carry it."]);
  select($("query-kind"), state.get("as"));
  select($("query-region"), state.get("region"));
  $("query-url").value = state.get("url") ?? "";
  $("query-threshold").value = state.get("threshold") ?? DATA.threshold;
  const asked = ["id", "q", "held"].some((key) => state.has(key));
  return load($("search-results"), asked && findPages(state), (found) => found && resultsView(found), "Searching…");
}

/** Go to the address of what the form holds. */
function submitSearch() {
  const typed = $("query").value;
  if (!held && !typed.trim()) return refuse("Paste some text or HTML, give an id or URL, or choose a file.");
  if (!held && String(new URLSearchParams({ typed })).length > LONGEST_IN_ADDRESS) held = { name: "The pasted text", typed };
  const unlessUsual = (value, usual) => value !== usual && value;
  const address = route("search", {
    as: $("query-kind").value,
    region: unlessUsual($("query-region").value, "main"),
    threshold: unlessUsual($("query-threshold").valueAsNumber, DATA.threshold),
    url: $("query-url").value.trim(),
    ...(held ? { held: held.name } : { q: typed }),
  });
  history[address === location.hash && !held ? "replaceState" : "pushState"](held, "", address);
  showView();
}

const refuse = (why) => load($("search-results"), Promise.reject(new Error(why)));

/** The file's own bytes go to the server, which knows how to find their format and encoding. */
function searchFile(file) {
  if (!file) return;
  if ($("search-view").hidden) history.pushState(null, "", "#search"), showView();
  if (file.size > DATA.page_bytes) return refuse(`${file.name} is larger than the page limit of ${size(DATA.page_bytes)}.`);
  const reader = new FileReader();
  reader.onerror = () => refuse(`${file.name} could not be read.`);
  reader.onload = () => {
    held = { name: file.name, content: reader.result.split(",")[1] ?? "" };
    $("query-kind").value = ""; // it was chosen for another input
    submitSearch();
  };
  reader.readAsDataURL(new Blob([file]));
}

$("search-form").onsubmit = (event) => (event.preventDefault(), submitSearch());
$("search-form").onchange = ({ target }) => target.closest("label") && $("search-results").firstChild && $("search-form").requestSubmit();
$("query").oninput = () => ((held = null), fill($("query-held")));
$("query").onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && $("search-form").requestSubmit();
$("choose-file").onclick = () => $("query-file").click();
$("query-file").onchange = ({ target }) => (searchFile(target.files[0]), (target.value = ""));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") searchFile(event.dataTransfer.files[0]);
  });
}
