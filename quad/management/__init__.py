"""Management commands, the process supervisor and the checks of `quad doctor`."""
