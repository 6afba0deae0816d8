"""The base of what other code hands us. Pydantic takes 50 ms to load, so only those readers import it."""

from pydantic import BaseModel, ConfigDict

from stores.models.base import camel


class Incoming(BaseModel):
    """Keys may be in camelCase or snake_case, in any dataclass within it too."""

    model_config = ConfigDict(alias_generator=camel, validate_by_name=True, defer_build=True)
