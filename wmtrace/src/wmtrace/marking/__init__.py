"""Writing marked text, with a real model or a toy one."""
