// The server's answers, from the JSON API. embedded.js gives the same ones in a report.

async function call(path, parameters = {}, body = undefined) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // Built from the origin, since fetch refuses an address that carries a password.
  const address = new URL(`api/${path}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Is lshdedup serve still running?");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

const source = {
  overview: () => call("overview"),
  thresholds: () => call("thresholds"),
  changes: () => call("changes"),
  clusters: (parameters) => call("clusters", parameters),
  compare: (a, b, region) => call("compare", {}, { a, b, region }),
  similar: (query) => call("similar", {}, query),
  page: (id) => call("page", { id }),
};
