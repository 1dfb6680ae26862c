"""Classifiers with a linear boundary, each behind a gene selection."""

from functools import partial

from crossdesign.plugins import Method, Reference
from crossdesign_runner.methods.classification.core.params import FewGenesParams, SelectionParams

_method = partial(Method, task="classification", groups=(2, None), min_per_group=2, random=True, params=SelectionParams)

METHODS = (
    _method(
        name="dlda",
        summary="Diagonal linear discriminant analysis",
        run=f"{__name__}.centroids:dlda",
        matches="sfsmisc 1.1-14 diagDA",
        references=(
            Reference(
                "Dudoit, S. and Fridlyand, J. and Speed, T. P.", 2002, "Journal of the American Statistical Association"
            ),
        ),
    ),
    _method(
        name="lda",
        summary="Linear discriminant analysis",
        run=f"{__name__}.centroids:lda",
        params=FewGenesParams,
        matches="MASS 7.3-58.2 lda",
    ),
    _method(
        name="nearest_centroid",
        summary="The class whose mean is nearest",
        run=f"{__name__}.centroids:nearest_centroid",
        matches="scikit-learn 1.9.1 NearestCentroid",
    ),
    _method(
        name="compound_covariate",
        summary="Genes summed with their t statistics as weights",
        run=f"{__name__}.centroids:compound_covariate",
        groups=(2, 2),
        reconstruction=True,
        references=(
            Reference("Radmacher, M. D. and McShane, L. M. and Simon, R.", 2002, "Journal of Computational Biology"),
        ),
    ),
    _method(
        name="weighted_voting",
        summary="Genes vote with their signal-to-noise ratios as weights",
        run=f"{__name__}.centroids:weighted_voting",
        groups=(2, 2),
        reconstruction=True,
        references=(Reference("Golub, T. R. and others", 1999, "Science"),),
    ),
    _method(
        name="logistic",
        summary="Logistic or multinomial regression on a few genes",
        run=f"{__name__}.regression:logistic",
        params=FewGenesParams,
        matches="R 4.2.2 glm",
    ),
)
