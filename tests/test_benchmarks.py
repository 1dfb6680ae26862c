"""The benchmarks are timed elsewhere. Here they only have to be complete."""

from pathlib import Path

from crossdesign.plugins import Criterion, Method, Source, registry


def test_every_method_simulator_and_criterion_has_a_case(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    import suite

    cases = [case for group in suite.GROUPS for case in suite.cases(group).values()]
    native = {name for name in registry.installed(Method) if not name.startswith("r_")}  # the R originals are the peers
    assert {case.name for case in cases if not case.call} >= native
    simulators = {name for name, source in registry.installed(Source).items() if source.random}
    called = {case.name.partition(",")[0] for case in cases if case.call}
    assert called >= simulators | registry.installed(Criterion).keys()
