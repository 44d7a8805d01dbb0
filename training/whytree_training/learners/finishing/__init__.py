"""The steps between a pruned tree and a published one."""
