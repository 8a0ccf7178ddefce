"""Progress bars, drawn on a terminal only and only once the work has proved slow."""

from tqdm import tqdm


def progress(description: str, total: int | None = None, unit: str = "messages", shown: bool = True) -> tqdm:
    hidden = None if shown else True  # None leaves it to whether there is a terminal
    return tqdm(desc=description, total=total, unit=f" {unit}", delay=1, leave=False, disable=hidden)
