"""Run the benchmarks of docs/benchmarks.md, and write their figures into it."""

from benchmarks import crowds, formats, limits, markdown, pages, text, watch

options = pages.parse_options(__doc__)
pages.main(options.wcxb, options.rounds, options.resume)
for benchmark in (text, formats, crowds):
    benchmark.main(options.rounds, options.resume)
markdown.main(options.wcxb, options.rounds)
limits.main()
watch.main()
