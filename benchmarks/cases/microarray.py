"""The microarray methods, the simulator, imputation and POGR."""

from dataclasses import replace

import numpy as np
from harness import Case, Input, cpu_seconds, r_peer, simulator

from crossdesign.engine.direct import apply_step
from crossdesign_evaluator.criteria.list_overlap.partners import correlated


def arrays(size, genes, per_group):
    params = {"genes": genes, "per_group": per_group}
    return Input(size, f"{genes:,} genes x {2 * per_group} arrays", "normal_arrays", params)


SMALL, USUAL, LARGE = arrays("small", 4371, 3), arrays("usual", 4371, 25), arrays("large", 50_000, 25)
HYBRIDMTEST_SECONDS = {"small": 0.55, "usual": 0.70}


def in_milliseconds(package, code):
    """R's clock counts milliseconds, so a call that takes a few is timed twenty times over."""
    peer = r_peer(package, f"for (i in 1:20) {{ {code} }}")
    return lambda data: peer(data) / 20


def scipy_ttest(equal_var):
    def seconds(data):
        from scipy import stats

        values, codes = data.layer.values, data.groups.codes
        return cpu_seconds(
            lambda: stats.ttest_ind(values[:, codes == 1], values[:, codes == 0], axis=1, equal_var=equal_var)
        )

    return seconds


def with_gaps(data):
    values = np.where(np.random.default_rng(0).random(data.layer.values.shape) < 0.02, np.nan, data.layer.values)
    return replace(data, layers={"expression": replace(data.layer, values=values)})


FIT = "lmFit(x, model.matrix(~group))"
SAMR = """
    data <- list(x = x, y = as.integer(group), logged2 = TRUE)
    capture.output(fit <- samr(data, resp.type = "Two class unpaired", nperms = 100))
    samr.pvalues.from.perms(fit$tt, fit$ttstar)
"""
IMPUTE = "x[runif(length(x)) < 0.02] <- NA; impute.knn(x, maxp = nrow(x))"
PEERS = {
    "ttest": {"scipy": scipy_ttest(True)},
    "welch": {"scipy": scipy_ttest(False)},
    "ebayes": {"limma": in_milliseconds("limma", f"eBayes({FIT})")},
    "treat": {"limma": in_milliseconds("limma", f"treat({FIT}, lfc = log2(1.1))")},
    "sam": {"samr": r_peer("samr", SAMR)},
}

CASES = [
    *map(simulator, (SMALL, USUAL, LARGE)),
    *(Case(name, input, peers=peers) for name, peers in PEERS.items() for input in (SMALL, USUAL, LARGE)),
    *(Case("aaa", input, quoted=HYBRIDMTEST_SECONDS.get(input.size)) for input in (SMALL, USUAL, LARGE)),
    *(
        Case("parrish, with its fit", input, call=lambda data: apply_step("parrish", replace(data), per_group=25))
        for input in (SMALL, USUAL, LARGE)
    ),
    *(
        Case("pogr, the correlated pairs", input, call=lambda data: correlated(data.layer.values, 0.999), peers=peers)
        for input, peers in (
            (USUAL, {"R": r_peer("stats", "r <- cor(t(x)); quantile(r[upper.tri(r)], 0.999)")}),
            (LARGE, {}),
        )
    ),
    Case(
        "knn_impute",
        USUAL,
        call=lambda data: apply_step("knn_impute", with_gaps(data)),
        peers={"impute": r_peer("impute", IMPUTE)},
    ),
]
