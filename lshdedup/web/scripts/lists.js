// What the lists of clusters and of pairs kept apart share: a filter, a threshold, and a button for more.

const LISTED_AT_ONCE = 50;
const MOST_LISTED = 10_000;

/** How the address names a page. In a run ids may repeat, and in an index rows may move. */
const keyOf = (page) => (DATA.live ? page.id : String(page.row));

/** What the address asks a list for. */
function listQuery() {
  const { filter = "", threshold, shown } = Object.fromEntries(parameters());
  const limit = Math.min(Math.max(parseInt(shown) || 0, LISTED_AT_ONCE), MOST_LISTED);
  return { filter: filter.trim(), limit, ...(DATA.live && threshold && { threshold }) };
}

/** The whole list is asked for again, since the index may have changed under the part that is on show. */
function moreButton(view, shown, total, list) {
  const onclick = async () => {
    remember(view, { shown: shown + LISTED_AT_ONCE });
    await list();
    [...$(`${view}-view`).querySelectorAll(".browser li button")].slice(0, shown + 1).at(-1)?.focus();
  };
  return shown < Math.min(total, MOST_LISTED) && h("button.more", { onclick }, "Show more");
}

/** Let a view's controls, whose ids start with `prefix`, call `list`. Returns the function that shows the view. */
function listView(view, prefix, choice, list) {
  const [filter, chooser, threshold] = ["filter", choice, "threshold"].map((part) => $(`${prefix}-${part}`));
  const change = (changes, isStep) => (remember(view, { shown: null, ...changes }, isStep), list());
  let typing;
  filter.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(change, DATA.live ? 200 : 50, { filter: filter.value, page: null, diff: null });
  };
  chooser.onchange = () => change({ [choice]: chooser.value, page: null, diff: null });
  if (threshold) threshold.onchange = () => threshold.reportValidity() && change({ threshold: threshold.value }, true);
  return (state) => {
    filter.value = state.get("filter") ?? "";
    if (threshold) threshold.value = state.get("threshold") ?? DATA.threshold;
    fill($(`${prefix}-detail`));
    return list();
  };
}

/** What a report that could not list all of some kinds must say. Each part is [listed, all, noun]. */
function incompleteNotice(...parts) {
  const cut = parts.filter(([listed, all]) => listed < all).map(([listed, all, noun]) => `${number(listed)} of ${counted(all, noun)}`);
  return cut.length > 0 && h("p.notice", `This report is incomplete: it lists ${cut.join(" and ")}, so it cannot tell of every page. `,
    "The rows of ", h("code", DATA.of_run ? "dedup --json" : "clusters --json"), " name them all.");
}
