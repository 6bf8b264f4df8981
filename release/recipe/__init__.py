"""`release.toml`: what a release is made of, and the policy applied to its evidence."""

from release.recipe.loading import load_recipe
from release.recipe.model import RECIPE_FILE, RECIPE_FORMAT, Overrule, Recipe, Subset

__all__ = ["RECIPE_FILE", "RECIPE_FORMAT", "Overrule", "Recipe", "Subset", "load_recipe"]
