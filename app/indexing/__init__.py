"""From folders and label files to a searchable library: scan, analyse, reconcile, label, fit."""
