"""How chances and means are written."""

_SURE = 1e-12


def percent(chance: float) -> str:
    """Never rounds to 0% or 100% unless it is so."""
    if chance < _SURE or chance > 1 - _SURE:
        return f"{round(chance) * 100}%"
    if chance < 0.001:
        return "<0.1%"
    if chance > 0.999:
        return ">99.9%"
    return f"{chance:.1%}" if chance < 0.0995 or chance > 0.99 else f"{chance:.0%}"


def figure(value: float) -> str:
    value = max(value, 0.0)
    return f"{value:.2f}" if value < 0.995 else f"{value:.1f}"


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 9.95 else f"{ratio:.1f}×"
