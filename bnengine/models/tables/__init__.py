"""The models of bnlearn: probability tables, and Gaussian nodes given them."""
