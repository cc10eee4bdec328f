from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Base of everything that is stored or configured: unknown fields are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
