"""What each endpoint takes."""

from typing import Annotated

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

REFUSED_IN_PUBLIC = ("password", "alpha", "prompt", "example_keys", "token_scores")
"""With these, a caller could work out a p-value or the green list, or make work without limit."""

_Text = Annotated[str, Field(description="The text itself.")]
_File = Annotated[UploadFile, Field(description="Text, HTML, an office document, e-mail or PDF.")]
_Anomalies = Annotated[bool, Field(description="Remove unexplained characters too.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _WithPassword(Body):
    password: str | None = Field(None, max_length=1024, description="For encrypted payloads.")


class _Analysis(_WithPassword):
    alpha: float | None = Field(None, gt=0, lt=1, description="Replaces the server's alpha.")
    prompt: str | None = Field(
        None, max_length=100_000, description="What the text answers. It is not scored."
    )


class _Report(_Analysis):
    example_keys: bool = Field(False, description="Test the examples' published keys instead.")
    standalone: bool = Field(False, description="A whole HTML file, not a part of a page.")
    token_scores: bool = Field(False, description="Shade tokens. This helps to forge the mark.")


class InspectBody(_WithPassword):
    text: _Text


class AnalyzeBody(_Analysis):
    text: _Text


class AnalyzeUpload(_Analysis):
    file: _File


class ReportBody(_Report):
    text: _Text


class ReportUpload(_Report):
    file: _File
    source: str | None = Field(
        None, max_length=4096, description="The file's path, to show in place of its name."
    )
    in_folder: bool = Field(
        False, description="Answer `skipped`, not an error, for a file that holds no text."
    )


class CleanBody(Body):
    text: _Text
    anomalies: _Anomalies = False


class CleanUpload(Body):
    file: Annotated[UploadFile, Field(description="Text, HTML or an office document.")]
    anomalies: _Anomalies = False


class EmbedBody(Body):
    text: _Text
    payload: str = Field(description="What to hide.")
    key_id: str | None = Field(None, description="A zero-width key, to authenticate it.")


class CopiesUpload(Body):
    file: Annotated[UploadFile, Field(description="Text, HTML, docx, pptx, odt or odp.")]
    recipients: str = Field(description="Their names, one on each line.")
    key_id: str | None = Field(None, description="The zero-width key, if there are several.")
