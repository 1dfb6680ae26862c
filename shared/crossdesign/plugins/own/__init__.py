"""Plain functions, scripts and estimators as components."""
