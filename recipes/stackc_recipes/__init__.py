"""hpccm building blocks: those that hpccm lacks, and corrected wrappers of those it has.

Each lives in the module of its name: `from stackc_recipes.efa import efa`.
"""
