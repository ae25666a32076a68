"""The compiled loops. `tile` is the way in for dtw and q1 to q5, `triplets` for abx, and `precision` for ap.

A *tile* holds a value for each instance of one block (its *rows*) against each of another (its *columns*).
Most loops take one row against a *panel*: sixteen columns of about one length, one to each lane of a vector.
A *strip* holds the distances from some of the row's frames to every frame of the panel.
"""
