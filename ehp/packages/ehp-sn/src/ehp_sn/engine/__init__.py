"""Running a binding with PyTorch. Stages import it only when they come to run one."""
