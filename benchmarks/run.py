"""Time the cases of the named tasks, or of all: ``python benchmarks/run.py [TASK ...] [-k NAME] [--size SIZE]``."""

import argparse
import importlib
import os
import sys
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
sys.path.insert(0, str(Path(__file__).parent))


def main() -> None:
    from harness import Unavailable, cpu_seconds

    from crossdesign.engine.direct import make_data, run_method

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("-k", default="")
    parser.add_argument("--size", default="")
    options = parser.parse_args()
    for task in options.tasks or sorted(path.stem for path in Path(__file__).with_name("cases").glob("[a-z]*.py")):
        for case in importlib.import_module(f"cases.{task}").CASES:
            if options.k not in case.name or options.size not in case.input.size:
                continue
            data = make_data(case.input.source, **case.input.params)

            def work(case=case, data=data):
                return case.call(data) if case.call else run_method(case.name, data, **case.params)

            work()
            ours = cpu_seconds(work)
            others = {"quoted": case.quoted} if case.quoted else {}
            for name, peer in case.peers.items():
                try:
                    others[name] = peer(data)
                except Unavailable:
                    continue
            versus = "; ".join(f"{name} {seconds:.3g} s ({seconds / ours:.1f}x)" for name, seconds in others.items())
            print(f"{case.name:24} {case.input.label:32} {ours:9.4f} s  {versus}", flush=True)


if __name__ == "__main__":
    main()
