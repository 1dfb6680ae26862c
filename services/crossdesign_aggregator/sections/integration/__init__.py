"""Report sections on multi-omics integration."""

from crossdesign.plugins import Section

SECTIONS = tuple(
    Section(name=name, summary=summary, run=f"{__name__}.{module}:{name}", tasks=("integration",))
    for module, name, summary in (
        ("performance", "mcc_grid", "Feature and pathway MCC over effect sizes and shares of changed features"),
        ("performance", "discrimination", "Ward clustering of training and test samples"),
        ("overlap", "overlap_diagrams", "What the methods have in common"),
        ("selections", "enrichment", "Over-represented gene sets, and overlap with signatures"),
        ("selections", "selections_and_rules", "Selected features per layer, and if-then rules"),
    )
)
