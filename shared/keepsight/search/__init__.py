"""Finds the charts that would help an article's readers, after VizByWiki."""
