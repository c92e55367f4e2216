"""The checked options of one `dedup` run."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from lshdedup.matching.corpus import Corpus
from lshdedup.progress import Progress, silent
from lshdedup.regions.rules import Rules
from lshdedup.settings import DEFAULT_SHINGLE, Clustering, Limits, Settings, check_shingle
from lshdedup.sketches.batch import Exclusion, Plan
from lshdedup.sources.inputs import Input, Inputs
from lshdedup.sources.source import ReadOptions

KEEP_BY_TIME = ("oldest", "newest")


@dataclass(frozen=True)
class Job(Clustering):
    inputs: Input | Iterable[Input]
    options: ReadOptions
    rules: Rules | None  # None without --config, when an index's own rules apply
    progress: Progress = silent
    estimate: bool = False
    page_only: bool = False
    out: str | None = None
    decisions: str | None = None
    main_text: bool = False
    markdown: bool = False
    overwrite: bool = False
    index: str | None = None
    against: str | None = None
    report: str | None = None
    scratch: str | None = None
    shingle: int = DEFAULT_SHINGLE
    exclude: Exclusion | None = None

    @classmethod
    def of(cls, arguments: dict[str, Any], **reading: Any) -> Self:
        """From the arguments of `dedup` or `evaluate`. Each fills the field of its name, here or in `options`."""

        def those_for(holder: type) -> dict[str, Any]:
            return {each.name: arguments[each.name] for each in fields(holder) if each.name in arguments}

        reading |= {"limits": arguments["limits"] or Limits(), "by_time": arguments["keep"] in KEEP_BY_TIME}
        options, config = ReadOptions(**those_for(ReadOptions) | reading), arguments["config"]
        own = {
            name: os.fspath(each) if isinstance(each, os.PathLike) else each for name, each in those_for(cls).items()
        }
        own |= vars(Clustering.checked(**those_for(Clustering)))
        own |= {"inputs": arguments["inputs"], "shingle": check_shingle(own["shingle"])}
        return cls(options=options, rules=None if config is None else Rules.load(config), **own)

    def plan(self, rules: Rules | None = None, passages: bool = False) -> Plan:
        """The least work on each page that this run needs."""
        return Plan(
            rules or self.rules or Rules(),
            settings=Settings(self.shingle),
            limits=self.options.limits,
            all_regions=self.index is not None,
            digests=any(each is not None for each in (self.index, self.against, self.report)),
            text=self.main_text and not self.markdown,
            markdown=self.markdown,
            details=self.index is not None,
            evidence=True,
            estimate=self.estimate and self.index is None,  # an index stores the evidence of every page
            pieces=self.main_text,
            passages=passages,
            exclude=self.exclude,
        )

    def notes(self, inputs: Inputs) -> dict[str, Any]:
        """The fields of the summary that are known before the pages are read."""
        figures = ("texts", "too_short", "stock") if self.exclude else ()
        return {"empty_files": inputs.empty_files} | {
            f"exclude_{each}": getattr(self.exclude, each) for each in figures
        }

    def corpus(self, folder: Path) -> Corpus:
        return Corpus(folder, not self.estimate, not self.page_only, self.words_only, self.shingle)
