"""Real Ray nodes and a real S3 server on one machine, in network namespaces with no route out. The tests use it too."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

HEAD_IP, SECOND_IP = "10.77.0.1", "10.77.0.2"
ADDRESS = f"{HEAD_IP}:6379"
ROOT = Path(__file__).parent.parent
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # a process that is given no address takes loopback, and asks nobody
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "rig",
    "RAY_health_check_initial_delay_ms": "0",  # notice a dead node in seconds
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_failure_threshold": "3",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "rig",
    "AWS_SECRET_ACCESS_KEY": "rig-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": f"http://{HEAD_IP}:8333",
}
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
# `ray start` has no setting that keeps it from finding its address by a route to a public resolver, or from starting
# the process that reports to Ray's makers. The mode for several machines is read on import, and is not passed on.
START_NODE = """
import os
from unittest import mock
from ray.scripts.scripts import main
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
with (
    mock.patch("ray._private.services.node_ip_address_from_perspective", return_value="127.0.0.1"),
    mock.patch("ray._private.node.Node.start_api_server"),
):
    main()
"""
MAKE_BUCKET = """
import os, pyarrow.fs
s3 = pyarrow.fs.S3FileSystem(
    endpoint_override=os.environ["AWS_ENDPOINT_URL"], region=os.environ["AWS_REGION"], allow_bucket_creation=True
)
s3.create_dir("crawl")
with s3.open_output_stream("crawl/ready") as file:
    file.write(b"ready")
"""


def missing(*programs: str) -> str | None:
    """Why the rig cannot run here, if it cannot."""
    for program in ("unshare", "nsenter", "ip", *programs):
        if not shutil.which(program):
            return f"`{program}` is not installed; .ci/install-ray installs it"
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return f"network namespaces need root ({trial.stderr.strip()})" if trial.returncode else None


def wait_until(ready: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.02)


class Machine:
    """A network and process namespace with only loopback. Everything in it dies with it, or with this process."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="rig-", dir="/tmp"))  # short, since Ray keeps sockets in it
        kept = {name: value for name, value in os.environ.items() if name in ("PATH", "LANG")}
        places = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "PYTHONPATH": str(ROOT)}
        self.environment = kept | places | ENVIRONMENT
        self._started: list[subprocess.Popen[str]] = []
        self._holder = subprocess.Popen(
            [*UNSHARE, "sh", "-c", "ip link set lo up && echo up && cat; :"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        if not (self._holder.stdout and self._holder.stdout.readline()):
            raise OSError("Could not make a network namespace.")
        self.pid = int(Path(f"/proc/{self._holder.pid}/task/{self._holder.pid}/children").read_text())

    def start(self, *command: object, cwd: Path | None = None, **options: Any) -> "subprocess.Popen[str]":
        enter = ["nsenter", f"--target={self.pid}", "--net", "--pid", "--mount", "env", "-C", str(cwd or self.folder)]
        options = {"env": self.environment, "stdin": subprocess.DEVNULL, "text": True} | options
        self._started.append(subprocess.Popen([*enter, *map(str, command)], **options))
        return self._started[-1]

    def run(self, *command: object, check: bool = True, **options: Any) -> "subprocess.CompletedProcess[str]":
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        out, err = process.communicate(timeout=900)
        if check and process.returncode:
            raise RuntimeError(f"{command} ended with {process.returncode}:\n{out[-2000:]}\n{err[-4000:]}")
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def wire(self, other: "Machine") -> None:
        """Join another machine to this one, the head, by a cable of their own."""
        cable = ["ip", "link", "add", "name", "wire", "netns", str(self.pid), "type", "veth"]
        cable += ["peer", "name", "wire", "netns", str(other.pid)]
        subprocess.run(["nsenter", f"--target={self.pid}", "--net", *cable], check=True)
        self.run("sh", "-c", f"ip link set wire up && ip route add {SECOND_IP} dev wire src {HEAD_IP}")
        other.run("sh", "-c", f"ip address add {SECOND_IP}/24 dev wire && ip link set wire up")

    def start_ray(self, ip: str, cores: int, *options: str) -> None:
        sizes = [f"--num-cpus={cores}", "--num-gpus=0", f"--object-store-memory={80 * 2**20}"]
        joinable = self.environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
        self.run(sys.executable, "-c", START_NODE, "start", f"--node-ip-address={ip}", *sizes, *options, env=joinable)

    def start_s3(self) -> None:
        """SeaweedFS. The head's address is on its loopback device, so only a wired machine can reach it too."""
        (self.folder / "s3").mkdir()
        with (self.folder / "s3.log").open("w") as log:
            self.start(
                *("weed", "server", f"-dir={self.folder / 's3'}", "-ip=127.0.0.1", "-master.telemetry=false"),
                *("-master.volumeSizeLimitMB=256", "-volume.max=100", "-master.electionTimeout=500ms"),
                *("-s3", f"-s3.ip.bind={HEAD_IP}", "-s3.port.iceberg=0", f"-s3.localSocket={self.folder}/s3.sock"),
                f"-filer.localSocket={self.folder}/filer.sock",
                stdout=log,
                stderr=log,
            )

    def wait_for_s3(self) -> None:
        """Make the bucket `crawl`."""
        wait_until(lambda: not self.run(sys.executable, "-c", MAKE_BUCKET, check=False).returncode, "the S3 server")

    def kill(self) -> None:
        """As if the power had failed."""
        if self._holder.poll() is None:
            os.kill(self.pid, signal.SIGKILL)
        for process in (*self._started, self._holder):
            with process:
                process.wait()
        self._started.clear()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> "Machine":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


def prepare_head(head: Machine) -> None:
    head.run("ip", "address", "add", f"{HEAD_IP}/32", "dev", "lo")


def start_head(head: Machine, cores: int) -> None:
    head.start_ray(HEAD_IP, cores, "--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={head.folder}")


def start_second(head: Machine, second: Machine, cores: int) -> None:
    head.wire(second)
    second.start_ray(SECOND_IP, cores, f"--address={ADDRESS}")
