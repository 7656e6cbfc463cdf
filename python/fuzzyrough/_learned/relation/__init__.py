"""The learned relation, R(i, j) = exp(−Σ wₖ dₖ(i, j)), which finds what no sum of terms can.

It nominates columns and predicts. It has no p-values of its own: its prediction of a row from other
rows is one more line of the regression, and faces the same test.
"""
