"""Everything that needs PyTorch. Planning never imports this package."""
