"""Which of a release's images is current, which are candidates and which are retired. Pure.

Glance has no transactions, so two renames cannot promote an image safely. One update does: it
gives the image the highest generation. Names follow, and decide only where no image has one.
"""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from osc.cloud.images import FORMER_NAME, PROMOTION, Image
from osc.model.errors import ImageError
from osc.model.releases import Release

Update = dict[str, str | None]
_KEPT_MONTHS = 3
_DATE = "%d-%b-%Y"


@dataclass(frozen=True)
class Lineage:
    release: Release
    images: Sequence[Image]  # all that the project can see

    @property
    def promoted(self) -> list[Image]:
        """Oldest first. Promotions that race get one generation; all break the tie alike."""
        marked = [
            i for i in self.images if i.generation is not None and i.release == self.release.name
        ]
        own = [image for image in marked if image.is_ours]
        # A project with none of its own follows the one other project that shares its images.
        followed = own or (marked if len({image.owner for image in marked}) == 1 else [])
        return sorted(followed, key=lambda image: (image.generation, image.created_at, image.id))

    @property
    def contenders(self) -> list[Image]:
        """The current image, alone; or none; or, where only names decide, all with the name."""
        return self.promoted[-1:] or [i for i in self.images if i.name == self.release.base_image]

    @property
    def current(self) -> Image | None:
        return self.contenders[0] if len(self.contenders) == 1 else None

    @property
    def retired(self) -> list[Image]:
        return [image for image in self.promoted[:-1] if image.is_ours]

    @property
    def candidates(self) -> list[Image]:
        """Oldest first."""
        built = [i for i in self.images if i.is_ours and i.release == self.release.name]
        waiting = [i for i in built if i.generation is None and i not in self.contenders]
        return sorted(waiting, key=lambda image: image.created_at)

    def previous(self) -> Image:
        """The image that the current one replaced."""
        previous_id = self.current.record(PROMOTION).get("previous") if self.current else None
        found = [image for image in self.images if image.id == previous_id and image.is_ours]
        if not found:
            why = (
                f"the one before it, {previous_id}, is gone"
                if previous_id
                else "none came before it"
            )
            raise ImageError(f"Cannot roll {self.release.base_image} back: {why}.")
        return found[0]

    def promotion(self, image: Image, *, is_rollback: bool = False) -> Update:
        """The one update that makes an image current."""
        generation = max((promoted.generation or 0 for promoted in self.promoted), default=0) + 1
        replaced = self.current.id if self.current and self.current.is_ours else ""
        # A rollback keeps the image's own predecessor, so that the next one goes further back.
        previous = image.record(PROMOTION).get("previous", "") if is_rollback else replaced
        return self._mark(image, generation, previous)

    def renames(self, today: date) -> Iterator[tuple[Image, Update]]:
        """What is left to do for the names to say what the generations say."""
        current = self.current
        if not (current and current.is_ours and self.promoted):
            return
        retired_name = f"{self.release.image_prefix}-delete-after-{_months_later(today):{_DATE}}"
        for image in self.images:
            if image in self.retired and not delete_after(image):
                yield image, {"name": retired_name}
            elif (
                image.is_ours and image.generation is None and image.name == self.release.base_image
            ):
                yield image, {"name": retired_name, **self._mark(image, 0, "")}
        if current.name != self.release.base_image:
            yield current, {"name": self.release.base_image}

    def _mark(self, image: Image, generation: int, previous: str) -> Update:
        record = image.new_record(
            release=self.release.name, generation=str(generation), previous=previous
        )
        return {PROMOTION: record, FORMER_NAME: image.former_name or image.name}


def delete_after(image: Image) -> date | None:
    """The date in a retired image's name. To keep an image longer, rename it."""
    match = re.fullmatch(r"\w+-delete-after-(.+)", image.name)
    try:
        return datetime.strptime(match[1], _DATE).date() if match else None
    except ValueError:
        return None


def _months_later(day: date) -> date:
    years, month = divmod(day.month - 1 + _KEPT_MONTHS, 12)
    last_day = calendar.monthrange(day.year + years, month + 1)[1]
    return date(day.year + years, month + 1, min(day.day, last_day))
