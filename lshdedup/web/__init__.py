"""The report and the server: one page that shows why pages were dropped, from embedded data or from the JSON API."""
