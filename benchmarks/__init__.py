"""Speed, memory and accuracy, measured beside other tools. See docs/benchmarks.md."""
