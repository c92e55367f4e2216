// The address's fragment names the view, so Back, reload and bookmarks work.

const VIEWS = {
  ...(DATA.live && { search: showSearch, page: showPage }),
  overview: showOverview,
  clusters: showClusters,
  ...($("changes-view") && { changes: showChanges }),
};

function showView() {
  const [, wanted, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : Object.keys(VIEWS)[0];
  $("pair-dialog").close();
  for (const other of Object.keys(VIEWS)) $(`${other}-view`).hidden = other !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  VIEWS[view](new URLSearchParams(query));
  return $(`${view}-view`);
}

addEventListener("hashchange", () => {
  showView().querySelector("h1").focus();
  scrollTo(0, 0);
});
showView();
