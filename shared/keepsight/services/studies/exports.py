"""A study's answers as CSV, and as an archive that the training commands read."""

import io
from collections.abc import Iterator
from zipfile import ZIP_DEFLATED, ZipFile

from keepsight.domain.icon_document import render_icon_svg
from keepsight.services.container import Services
from keepsight.services.studies.attention import read_image_answers
from keepsight.services.studies.images import (
    find_image_record,
    read_study_image,
    select_current_items,
)
from keepsight.studies.records import Answer, Item, SourceVersion
from keepsight.studies.repository import StudyRepository, list_studies, map_concurrently
from keepsight.studies.spreadsheet import Cell, format_csv

_CLICK_COLUMNS = ("image", "participant", "x", "y")


def export_answers(services: Services, study_id: str) -> bytes:
    """One row for each answer, including those that are excluded."""
    repository = StudyRepository(services.records, study_id)
    study = repository.read_study()
    rows: list[tuple[Cell, ...]] = []
    if study.type == "attention":
        for image in read_image_answers(services, study_id):
            path = _format_path(image.source)
            rows += [
                (path, each.participant, len(each.clicks), each.seconds, each.description, reason)
                for each, reason in image.answers
            ]
        header = ["image", "participant", "clicks", "seconds", "description", "excluded"]
        return format_csv(header, rows)
    for item, answer in _join_answers(repository, repository.list_items()):
        triplet = study.triplets[item.triplet_index]
        concepts = (" / ".join(triplet), triplet[item.concept_index], triplet[answer.guess or 0])
        icon = (item.id, _format_path(item.source) if item.source else None)
        is_right = int(answer.guess == item.concept_index)
        rows.append((*icon, answer.participant, *concepts, is_right, answer.stars))
    header = ["icon", "image", "participant", "triplet", "concept", "guess", "is_right", "rating"]
    return format_csv(header, rows)


def export_clicks(services: Services, study_id: str) -> bytes:
    """One row for each click. Those on a source that has since changed are excluded too."""
    rows: list[tuple[Cell, ...]] = []
    for image in read_image_answers(services, study_id):
        path = _format_path(image.source)
        source_exclusion = None if find_image_record(services, image.source) else "source_changed"
        rows += [
            (path, answer.participant, *click, exclusion or source_exclusion)
            for answer, exclusion in image.answers
            for click in answer.clicks
        ]
    return format_csv([*_CLICK_COLUMNS, "excluded"], rows)


def export_dataset(services: Services, study_id: str) -> bytes:
    """A zip of `clicks.csv` or `ratings.csv`, with the images as participants saw them."""
    repository = StudyRepository(services.records, study_id)
    is_attention = repository.read_study().type == "attention"
    files = (_build_click_dataset if is_attention else _build_rating_dataset)(services, repository)
    output = io.BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return output.getvalue()


def iter_library_ratings(services: Services) -> Iterator[tuple[str, int]]:
    """The key and stars of each rating that any study gave to a current library image."""
    for study in list_studies(services.records):
        if study.type == "icons":
            repository = StudyRepository(services.records, study.id)
            items = [item for item in repository.list_items() if item.source]
            for item, answer in _join_answers(repository, select_current_items(services, items)):
                if item.source and answer.stars:
                    yield item.source.key, answer.stars


def _build_click_dataset(services: Services, repository: StudyRepository) -> dict[str, bytes]:
    images = {
        f"images/{index:03d}.webp": image
        for index, image in enumerate(read_image_answers(services, repository.study_id), 1)
        if image.included and find_image_record(services, image.source)
    }
    rows = [
        (name, answer.participant, *click)
        for name, image in images.items()
        for answer in image.included
        for click in answer.clicks
    ]
    files = map_concurrently(
        lambda image: read_study_image(services, image.source, "attention"), images.values()
    )
    return {"clicks.csv": format_csv(_CLICK_COLUMNS, rows), **dict(zip(images, files, strict=True))}


def _build_rating_dataset(services: Services, repository: StudyRepository) -> dict[str, bytes]:
    def get_name(item: Item) -> str:
        return f"icons/{item.id}.{'webp' if item.source else 'svg'}"

    def read_icon(item: Item) -> bytes:
        if item.source:
            return read_study_image(services, item.source, "icons")
        assert item.drawing
        return render_icon_svg(item.drawing).encode()

    items = select_current_items(services, repository.list_items())
    ratings = [(item, each.stars) for item, each in _join_answers(repository, items) if each.stars]
    icons = {get_name(item): item for item, _ in ratings}
    table = format_csv(["path", "rating"], [(get_name(item), stars) for item, stars in ratings])
    files = map_concurrently(read_icon, icons.values())
    return {"ratings.csv": table, **dict(zip(icons, files, strict=True))}


def _join_answers(repository: StudyRepository, items: list[Item]) -> list[tuple[Item, Answer]]:
    items_by_id = {item.id: item for item in items}
    answers = repository.list_answers() if items else []
    return [(items_by_id[each.item], each) for each in answers if each.item in items_by_id]


def _format_path(source: SourceVersion) -> str:
    return f"./{source.key}"
