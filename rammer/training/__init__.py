"""Training: recipes, and the `Seq2SeqTrainer` run that follows one."""
