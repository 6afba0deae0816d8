"""Results, and their Markdown table."""

from dataclasses import KW_ONLY, dataclass

HEADER = "| Job | Measured | Baseline | Ratio | Target | Met |\n|---|---:|---|---:|---:|---|"


@dataclass(frozen=True)
class Result:
    """With a `baseline`, the `target` is the highest ratio to it; without, the highest value."""

    job: str
    measured: float
    _: KW_ONLY
    unit: str = "ms"
    baseline: float | None = None
    baseline_name: str = ""
    target: float | None = None

    @property
    def figure(self) -> float:
        return self.measured if self.baseline is None else self.measured / self.baseline

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.figure > self.target

    def row(self) -> str:
        baseline = ratio = target = met = ""
        if self.baseline is not None:
            baseline = f"{self.baseline_name}, {self._amount(self.baseline)}".removeprefix(", ")
            ratio = f"{self.figure:.{2 if self.figure >= 0.1 else 3}f}×"
        if self.target is not None:
            target = f"≤ {self.target:g}×" if ratio else f"≤ {self._amount(self.target)}"
            met = "**no**" if self.is_missed else "yes"
        return f"| {' | '.join((self.job, self._amount(self.measured), baseline, ratio, target, met))} |"

    def _amount(self, value: float) -> str:
        return f"{value:,.{0 if value >= 100 else 1}f}".removesuffix(".0") + f" {self.unit}".rstrip()
