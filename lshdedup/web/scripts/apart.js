// The pairs that reach the threshold and were both kept, by the rule that kept them.

const EXPLANATIONS = JSON.parse($("apart-view").dataset.rules);

const pairsOf = (rules) => Object.values(rules).reduce((sum, pairs) => sum + pairs, 0);

function apartDetail({ kept, other }) {
  const comparison = h("div");
  showPair(comparison, kept, other, ["Kept", "Also kept"], "apart");
  return h("section.card", { "aria-label": "The chosen pair" },
    h("div.canonical", h("h2", `${similarity(other.similarity)} alike, and both kept`), h("p", tag("kept", other.kept_apart), " ", EXPLANATIONS[other.kept_apart])),
    comparison);
}

function apartList(answer) {
  const { pairs, total, rules, threshold } = answer;
  const option = (value, label, count) => h("option", { value }, `${label} (${number(count)})`);
  fill($("apart-rule"), option("", "Every rule", pairsOf(rules)), Object.entries(rules).map(([rule, pairs]) => option(rule, rule, pairs)));
  select($("apart-rule"), parameters().get("rule"));
  fill($("apart-count"), `${counted(total, "pair")} at ${level(threshold)}, most alike first`);
  fill($("apart-detail"));
  const { list, add, choose } = choices("Pairs kept apart");
  for (const pair of pairs) {
    add([bothNames(pair), h("span.lines.figures", score(pair.other.similarity), tag("rule", pair.other.kept_apart))], (byUser) => {
      if (byUser) remember("apart", { page: keyOf(pair.other), diff: null });
      fill($("apart-detail"), apartDetail(pair));
      if (byUser) reveal($("apart-detail"));
    });
  }
  choose(Math.max(0, pairs.findIndex(({ other }) => keyOf(other) === parameters().get("page"))));
  return [
    staleNotice(answer),
    !DATA.live && incompleteNotice([DATA.apart.length, pairsOf(rules), "pair"]),
    total ? [list, moreButton("apart", pairs.length, total, listApart)] : nothing(pairsOf(rules) ? "No pair matches." : "No pair was kept apart."),
  ];
}

function listApart() {
  return load($("apart-list"), source.apart({ ...listQuery(), rule: parameters().get("rule") ?? "" }), apartList, "Clustering the index…");
}

const showApart = listView("apart", "apart", "rule", listApart);
