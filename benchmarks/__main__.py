"""Run every benchmark. Each prints its figures, and some also write them into docs/benchmarks.md."""

import os
import subprocess
import sys

from benchmarks.pages import page_parser

# Each part, with the options that it takes. Those with the largest inputs come last.
PARTS = {
    "pages": "wcxb shop rounds resume",
    "text": "rounds resume",
    "formats": "rounds resume",
    "crowds": "rounds resume",
    "thresholds": "citations rounds resume",
    "rules": "wcxb sites",
    "markdown": "wcxb rounds",
    "limits": "",
    "watch": "",
    "exclude": "rounds resume",
    "offers": "",
    "ray_costs": "rounds resume",
    "passages": "rounds resume",
    "search": "resume",
    "serve": "resume",
    "shards": "rounds resume",
    "scale": "",
}

parser = page_parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, metavar="PART", help=f"some of: {', '.join(PARTS)}")
parser.add_argument("--citations", metavar="PATH", help="a folder of labelled records, for the part thresholds")
parser.add_argument("--sites", metavar="PATH", help="a folder of labelled sites, for the part rules")
options = parser.parse_args()
given = {name: f"--{name}" if value is True else f"--{name}={value}" for name, value in vars(options).items() if value}
failed = []
for part in options.only or PARTS:
    if part == "ray_costs" and os.geteuid() and not options.only:
        print("ray_costs is left out, since it needs root.", file=sys.stderr)
        continue
    print(f"## {part}", end="\n\n", flush=True)
    arguments = [given[name] for name in PARTS[part].split() if name in given]
    if subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *arguments]).returncode:  # the rest are still of use
        failed.append(part)
if failed:
    sys.exit(f"These parts failed: {' '.join(failed)}. --only runs them again.")
