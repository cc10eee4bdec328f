"""PDF, read by PDFium, with pypdf for the little that PDFium drops."""
