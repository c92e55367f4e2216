"""Run the benchmarks of docs/benchmarks.md, and write their figures into it."""

from benchmarks import crowds, limits, pages, text

options = pages.parse_options(__doc__)
pages.main(options.wcxb, options.rounds, options.resume)
for benchmark in (text, crowds):
    benchmark.main(options.rounds, options.resume)
limits.main()
