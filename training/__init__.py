"""Trains and exports the models. Never needed to run or test the product."""
