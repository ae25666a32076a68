"""The compiled loops. Most take one instance against sixteen others, one to a vector lane."""
