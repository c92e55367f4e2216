// Showing the view that the address names.

const VIEWS = {
  ...(DATA.live && { search: showSearch, page: showPage }),
  overview: showOverview,
  clusters: showClusters,
  apart: showApart,
  ...($("changes-view") && { changes: showChanges }),
};

function showView() {
  const wanted = location.hash.match(/^#?([^?]*)/)[1];
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : Object.keys(VIEWS)[0];
  $("pair-dialog").close();
  for (const other of Object.keys(VIEWS)) {
    $(`${other}-view`).hidden = other !== view;
    tabOf(other)?.setAttribute("aria-current", other === view && "page");
  }
  if (view === wanted) tabOf(view)?.setAttribute("href", location.hash);
  VIEWS[view](parameters());
  return $(`${view}-view`);
}

addEventListener("popstate", () => {
  showView().querySelector("h1").focus();
  scrollTo(0, 0);
});
showView();
