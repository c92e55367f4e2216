// The search box and its results.

const RESULTS_SHOWN = 50;
let chosenFile = null; // searched again when an option changes, until the user types

function resultsView({ query, label, region, threshold, matches }) {
  const summary = `${counted(matches.length, "page")} at least ${level(threshold)} like ${label}, in ${region}`;
  const own = query.id !== undefined && h("p.lede", "Searched for the stored page ", pageLink(query));
  if (!matches.length) {
    return [own, h("div.card", { role: "status" }, `No page is at least ${level(threshold)} like ${label}, in ${region}.`,
      threshold > 0.5 && " A lower threshold may find some.")];
  }
  const comparison = h("div");
  const { list, add, chooseFirst } = choices("Similar pages");
  for (const match of matches) {
    add([name(match.id), score(match.similarity)], (byUser) => {
      showLivePair(comparison, query, { id: match.id }, ["Query", "Match"], region);
      if (byUser) reveal(comparison);
    });
  }
  chooseFirst();
  const note = matches.length === RESULTS_SHOWN ? `The best ${summary}` : summary;
  return [own, h("div.split",
    h("div.card.flush.browser", h("p.hint", { role: "status" }, `${note}, by estimate`), h("div", list)),
    h("section.card", { "aria-label": "The query beside the chosen page" }, comparison),
  )];
}

/** The file's own bytes go to the server, which knows how to find their encoding. */
async function fileQuery(file, kind) {
  if (file.size > DATA.page_bytes) throw new Error(`${file.name} is larger than the page limit of ${size(DATA.page_bytes)}.`);
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(new Blob([file]));
  });
  const field = kind === "text" || (kind !== "html" && /\.(md|txt)$/i.test(file.name)) ? "text" : "html";
  return { [field]: reader.result.split(",")[1] ?? "", base64: true };
}

async function findSimilar() {
  const options = { region: $("query-region").value, threshold: $("query-threshold").valueAsNumber };
  const ask = async (query, label) => ({ query, label, ...options, ...(await source.similar({ ...query, ...options, top: RESULTS_SHOWN })) });
  const [kind, typed] = [$("query-kind").value, $("query").value];
  if (chosenFile) return ask(await fileQuery(chosenFile, kind), chosenFile.name);
  if (!typed.trim()) throw new Error("Paste some text or HTML, give an id, or choose a file.");
  if (kind === "html" || (!kind && /^\s*<[!?a-z]/i.test(typed))) return ask({ html: typed }, "this HTML");
  if (kind === "id" || (!kind && /^.{1,2000}$/.test(typed.trim()))) {
    try {
      return await ask({ id: typed.trim() }, "this page");
    } catch (error) {
      // One line may be an id or a text, but nobody means a lone path or URL as text.
      if (kind || error.status !== 404 || /^\S*[/.]\S+$/.test(typed.trim())) throw error;
    }
  }
  return ask({ text: typed }, "this text");
}

const search = () => load($("search-results"), findSimilar(), resultsView, "Searching…");

function searchFile(file) {
  if (!file) return;
  chosenFile = file;
  $("query").value = "";
  location.hash = "#search";
  search();
}

function showSearch(parameters) {
  if (!parameters.has("id")) return;
  chosenFile = null;
  $("query").value = parameters.get("id");
  return search();
}

$("search-form").onsubmit = (event) => (event.preventDefault(), search());
$("search-form").onchange = ({ target }) => target.closest("label") && $("search-results").firstChild && $("search-form").requestSubmit();
$("query").oninput = () => (chosenFile = null);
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
