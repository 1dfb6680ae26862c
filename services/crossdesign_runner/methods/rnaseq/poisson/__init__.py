"""Tests that take counts as Poisson, under three normalisations, as Zhou et al. (2021) ran them."""

from crossdesign.plugins import Method, Reference

ZHOU = Reference(
    "Zhou, Y. and Yang, B. and Wang, J. and Zhu, J. and Tian, G.",
    2021,
    "BMC Genomics",
    doi="10.1186/s12864-021-07790-0",
)
TMM = Reference(
    "Robinson, M. D. and Oshlack, A.",
    2010,
    "Genome Biology",
    "A scaling normalization method for differential expression analysis of RNA-seq data",
    "10.1186/gb-2010-11-3-r25",
)
HTN = Reference("Zhou, Y. and Wang, G. and Zhang, J. and Li, H.", 2017, "PLoS ONE")


def _method(name: str, summary: str, normalisation: Reference | None = None) -> Method:
    return Method(
        name=name,
        summary=summary,
        run=f"{__name__}.pipelines:{name}",
        task="rnaseq",
        needs=("is_control",) if normalisation is HTN else (),
        values="counts",
        groups=(2, 2),
        matches="the scripts of Zhou et al. (April 2021)",
        references=(normalisation, ZHOU) if normalisation else (ZHOU,),
        exempt={"sample_order": "As in the original, the first sample is the reference."} if normalisation else {},
    )


METHODS = (
    _method("binomial_libsize", "Exact binomial test of two libraries, scaled by their sizes"),
    _method("binomial_tmm", "Exact binomial test of two libraries, with the TMM of 2010", TMM),
    _method("binomial_htn", "Exact binomial test of two libraries, scaled to reject few control genes", HTN),
    _method("poisson_libsize", "Poisson likelihood-ratio test, with library sizes as offsets"),
    _method("poisson_exact_tmm", "Exact Poisson test of the groups' sums, with the TMM of 2010", TMM),
    _method("poisson_htn", "Exact Poisson test of the groups' sums, scaled to reject 5% of the control genes", HTN),
)
