"""What is done with the stages: the plan and its refusals, a run, the studies, tune and extract."""
