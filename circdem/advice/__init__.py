"""Choosing a method for one study, from simulations of it; docs/advise.md gives the rule."""
