"""`dedup` on a Ray cluster. The stages of matching/ run as tasks, which meet in files on shared storage."""

from contextlib import ExitStack, closing, suppress
from importlib.util import find_spec

from lshdedup import storage
from lshdedup.distributed.cluster import Cluster
from lshdedup.distributed.driver import Driver
from lshdedup.errors import LshdedupError
from lshdedup.matching.job import Job
from lshdedup.matching.rows import Decisions
from lshdedup.outputs.folder import Output
from lshdedup.scratch import Scratch
from lshdedup.sources import Inputs


def dedup_on_ray(job: Job, address: str) -> Decisions:
    _check_options(job, address)
    inputs = Inputs(job.inputs, job.options)
    if any(source.size is None for source in inputs.sources):
        raise LshdedupError(
            "--ray cannot read standard input, pipes, frames or Page objects; save them to files first."
        )
    with ExitStack() as stack:
        scratch = storage.normalise(stack.enter_context(Scratch()).path if job.scratch is None else job.scratch)
        _check_scratch(scratch, job, inputs)
        output = None if job.out is None else stack.enter_context(closing(Output(job, inputs)))
        if output and output.origin:
            from lshdedup.index.clusters.shards import check_other_indexes

            check_other_indexes(job, kept=[])
        job.progress("Starting Ray" if address == "local" else "Joining the cluster", 0, None)
        driver = Driver(job, inputs, Cluster(address, job.workers, stack), scratch)
        driver.read()
        decisions = driver.match()
        if output:
            driver.write(output, decisions)
        with suppress(OSError, LshdedupError):  # the result stands all the same
            storage.remove(driver.folder)
        return decisions


def _check_options(job: Job, address: str) -> None:
    for option, value in (("--index", job.index), ("--against", job.against), ("--report", job.report)):
        if value is not None:
            raise LshdedupError(f"{option} works on one machine only; leave out either it or --ray.")
    if job.scratch is None and address != "local":
        raise LshdedupError("A cluster needs --scratch: a folder that every node sees, or an s3:// URL.")
    if find_spec("ray") is None:
        raise LshdedupError("--ray needs Ray; install it with pip install 'lshdedup[ray]'.")


def _check_scratch(scratch: str, job: Job, inputs: Inputs) -> None:
    real = storage.resolve(scratch)
    root = storage.S3 + real.removeprefix(storage.S3).partition("/")[0] if storage.is_remote(real) else real
    if (entry := storage.describe(root)) is None or entry.kind != "folder":
        what = f"The bucket {root}" if storage.is_remote(real) else f"The scratch folder {scratch}"
        raise LshdedupError(f"{what} does not exist; make it first.")
    # A run that resumes would read its own files as input, and publishing would delete them.
    for path in [*inputs.paths, *filter(None, [job.out])] if job.scratch is not None else ():
        if storage.contains(storage.resolve(storage.normalise(path)), real):
            raise LshdedupError(f"The scratch folder {scratch} lies in {path}; give --scratch a folder outside it.")
