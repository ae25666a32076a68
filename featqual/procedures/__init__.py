"""What is done with the stages: a run, the studies, `tune` and `extract`. Start at `stages.py`."""
