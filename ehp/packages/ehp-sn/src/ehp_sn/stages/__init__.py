"""One step of the pipeline each: data, run, evaluation, analysis, figures and report."""
