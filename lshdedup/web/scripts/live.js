// The server's answers, from the JSON API. embedded.js gives the same ones in a report.

async function call(path, query = {}, body = undefined) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // Built from the origin, since fetch refuses an address that carries a password.
  const address = new URL(`api/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Is lshdedup serve still running?");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new Error(problem.detail);
}

const source = {
  overview: () => call("overview"),
  thresholds: () => call("thresholds"),
  changes: (query) => call("changes", query),
  clusters: (query) => call("clusters", query),
  apart: (query) => call("apart", query),
  compare: (a, b, region) => call("compare", {}, { a, b, region }),
  search: (query) => call("search", {}, query),
  shared: (a, b) => call("shared", {}, { a, b }),
  names: (ids) => call("names", {}, { ids }),
  page: (id) => call("page", { id }),
};
