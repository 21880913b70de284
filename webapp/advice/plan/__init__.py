"""Plans a whole phase: who attacks whom, in what order, with what help. See docs/plans.md."""
