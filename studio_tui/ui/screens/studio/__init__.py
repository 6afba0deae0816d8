"""The screens for what Studio records: Sessions, Traces and Pipelines."""
