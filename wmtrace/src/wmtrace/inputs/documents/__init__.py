"""Files of every supported format as text, with the place that each character came from."""

from wmtrace.inputs.documents.document import Document as Document
from wmtrace.inputs.documents.registry import parse_document as parse_document
from wmtrace.inputs.documents.registry import read_document as read_document
from wmtrace.inputs.reading import NotTextError as NotTextError
