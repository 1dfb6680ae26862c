"""Meta-regression of accuracies by a binomial model with a random intercept per study (Novianti et al. 2014)."""
