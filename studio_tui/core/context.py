"""The history that the model gets next."""

from stores.models.memory import Checkpoint


def checkpoint_problem(checkpoint: Checkpoint) -> str:
    """Why a checkpoint that is invalid, or whose row is missing, cannot be used."""
    if checkpoint.error:
        return f"The checkpoint is invalid: {checkpoint.error}."
    return f"The checkpoint summarises the rows up to #{checkpoint.through}, and there is no such row."
