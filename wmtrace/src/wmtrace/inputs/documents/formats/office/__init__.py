"""Office Open XML: Word, PowerPoint and Excel, and what their packages share."""
