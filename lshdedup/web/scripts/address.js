// The address's fragment holds the view and its state, so that reload, Back and a copied link all return to it.

const parameters = () => new URLSearchParams(location.hash.match(/\?(.*)/s)?.[1]);
const tabOf = (view) => document.querySelector(`nav a[data-view="${view}"]`);

/** The address of a view. Empty values are left out. */
function route(view, values) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0)));
  return query ? `#${view}?${query}` : `#${view}`;
}

/** The same, at the threshold that is being looked at. */
const onward = (view, values) => route(view, { ...values, threshold: parameters().get("threshold") });

/** Change some of a view's state, if it is still on show. Its tab then leads back to that state. Back undoes a step. */
function remember(view, changes, isStep = false) {
  if ($(`${view}-view`).hidden) return;
  history[isStep ? "pushState" : "replaceState"](history.state, "", route(view, { ...Object.fromEntries(parameters()), ...changes }));
  tabOf(view)?.setAttribute("href", location.hash);
}

/** Set a list to a value from the address, or to its usual one if it has no such option. */
function select(list, value) {
  const options = [...list.options];
  list.value = (options.find((each) => each.value === value) ?? options.find((each) => each.defaultSelected) ?? options[0]).value;
}
