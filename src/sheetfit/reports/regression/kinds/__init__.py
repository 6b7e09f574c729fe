"""The kinds of model beyond one linear fit: curves, logit, subsets and forecasts."""
