"""Files of every supported format as text, with the place that each character came from."""

from wmtrace.documents.document import Document as Document
from wmtrace.documents.folders import Source as Source
from wmtrace.documents.folders import walk as walk
from wmtrace.documents.registry import parse_document as parse_document
from wmtrace.documents.registry import read_document as read_document
from wmtrace.reading import NotTextError as NotTextError
