"""The learned method: one regression and one test. `docs/statistics.md` describes it.

Read `fitting.py` first. It calls the other modules in the order of that page.
"""
