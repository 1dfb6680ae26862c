"""The processes of a deployment. They are configured by ``CROSSDESIGN_*`` environment variables."""

import os
import sys
from typing import Annotated

from typer import Argument, Option


def worker(
    queue: Annotated[str, Argument(help="simulator, evaluator, aggregator, method-<plugin>, or a method's file.")],
) -> None:
    """Serve one queue of a deployment, one job at a time."""
    # The worker takes this process over, so that dozens of idle ones do not each keep the command line in memory.
    command = [sys.executable, "-P", "-m", "crossdesign.deployment.worker", queue]
    if sys.platform == "win32":
        sys.exit(os.spawnv(os.P_WAIT, sys.executable, command))
    os.execv(sys.executable, command)


def coordinator() -> None:
    """Schedule a deployment's studies."""
    from crossdesign.deployment.settings import from_environment
    from crossdesign_coordinator.coordinator import Coordinator

    Coordinator(from_environment()).serve()


def gateway(bind: Annotated[str, Option(metavar="HOST:PORT")] = "127.0.0.1:8000") -> None:
    """Serve a deployment's HTTP API and web pages."""
    from crossdesign.deployment.settings import from_environment
    from crossdesign_gateway.http.app import Server

    Server(from_environment(), bind).run()
