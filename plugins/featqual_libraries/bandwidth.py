"""The caution that both libraries' filter banks share."""

WIDEST_HZ = 12_000


def wide_band_caution(top: float) -> str | None:
    """The caution for filters that reach `top` Hz, if that is far above speech."""
    if top <= WIDEST_HZ:
        return None
    return f"Filter banks spread to {top / 1000:g} kHz, far above speech: --rate 16000 is usual for it."
