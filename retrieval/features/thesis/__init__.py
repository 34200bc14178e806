"""The features of chapters 2 and 3 of the thesis. Sub-frames follow its table 5.1."""
