"""Cross-validate classification systems on a labelled set."""
