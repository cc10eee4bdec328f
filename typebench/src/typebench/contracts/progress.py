class Progress:
    """Hears about long work, only ever between measured runs. This one stays silent."""

    def note(self, text: str) -> None:
        """Something worth keeping on the screen."""

    def step(self, text: str) -> None:
        """What is about to run."""


SILENT = Progress()
