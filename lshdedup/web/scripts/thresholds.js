// The histogram, its slider, and the example pairs on each side of the line.

const EXAMPLES_SHOWN = 3;

function histogram({ steps, threshold }) {
  const counts = steps.map((step, at) => Math.max(0, step.dropped - (steps[at + 1]?.dropped ?? 0)));
  // A top of 4 × 10ⁿ and the like puts a round quarter of it at half height on a square-root scale.
  const most = Math.max(...counts, 4);
  const unit = 10 ** Math.floor(Math.log10(most / 4));
  const top = 4 * unit * Math.ceil(most / 4 / unit);
  const height = (count) => `${100 * Math.sqrt(count / top)}%`;
  const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
  const bars = counts.map((count, at) =>
    h("div.bar", { title: `${level(steps[at].threshold)}: ${counted(count, "page")}`, style: { height: height(count) } }));
  fill($("histogram"),
    [0, top / 4, top].map((count) => h("div.gridline", { style: { bottom: height(count) } }, count > 0 && h("span", compact.format(count)))),
    bars,
    h("div.current", { style: { left: `${((threshold - steps[0].threshold) * 10000) / steps.length}%` } }, h("span", "in use")),
    h("div.cut"),
  );
  fill($("axis"), steps.filter((_, at) => at % 10 === 0).map((step) => h("span", level(step.threshold))));
  $("threshold-body").style.setProperty("--steps", steps.length);
  return bars;
}

function exampleList(examples, none) {
  if (!examples.length) return nothing(none);
  const { list, add } = choices("Example pairs");
  for (const { kept, other } of examples.slice(0, EXAMPLES_SHOWN)) {
    add([bothNames({ kept, other }), score(other.similarity)], () => {
      fill($("pair-dialog-body"));
      showPair($("pair-dialog-body"), kept, other, ["Preferred", "Duplicate"]);
      $("pair-dialog").showModal();
    });
  }
  return h("div.boxed", list);
}

function showThresholds(curve) {
  const bars = histogram(curve);
  const slider = $("slider");
  slider.min = curve.steps[0].threshold;
  slider.oninput = () => {
    const at = Math.round((slider.valueAsNumber - slider.min) * 100);
    const { threshold, dropped, estimated } = curve.steps[at];
    bars.forEach((bar, place) => bar.classList.toggle("goes", place >= at));
    $("histogram").style.setProperty("--at", `${(100 * at) / bars.length}%`);

    const outcome = `At ${level(threshold)}, ${estimated ? "about " : ""}${counted(dropped, "page")} would go`;
    const change = dropped - curve.dropped;
    const against = change ? `${number(Math.abs(change))} ${change > 0 ? "more" : "fewer"} than` : "as many as";
    slider.setAttribute("aria-valuetext", outcome);
    fill($("outcome"), h("strong", outcome), h("span.hint",
      percent(dropped, curve.pages), threshold === curve.threshold ? " of all pages" : `, ${against} at ${level(curve.threshold)}`,
      DATA.overview?.totals.excluded > 0 && ", besides the excluded"));
    fill($("method"), estimated ? `Estimated: ${curve.method}` : "Counted, not estimated: the pages were decided at this threshold.",
      DATA.live && [" ", h("a", { href: route("clusters", { threshold }) }, `See the clusters at ${level(threshold)}`)]);

    const goes = ({ other }) => other.similarity >= threshold;
    fill($("examples-below"), exampleList(curve.examples.filter((pair) => !goes(pair)).reverse(),
      DATA.overview?.totals.outside ? "No example; the index was searched only at the threshold in use." : "No more pages would go at a lower threshold."));
    fill($("examples-above"), exampleList(curve.examples.filter(goes), dropped ? "The sample holds no example." : "No page would go at this threshold."));
  };
  slider.onchange = () => remember("overview", { slider: slider.value });
  slider.value = parseFloat(parameters().get("slider")) || curve.threshold;
  $("threshold-body").hidden = false;
  slider.oninput();
  return staleNotice(curve);
}
