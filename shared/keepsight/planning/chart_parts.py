"""Divides a chart into its header, plot and notes. Whatever is in doubt stays with the plot."""

from dataclasses import dataclass

from keepsight.domain.geometry import Rect, get_bounds
from keepsight.planning.context import PlanningContext, cache_in_context
from keepsight.planning.parameters import PARAMETERS
from keepsight.planning.text import Band, find_bands

_TEXT, _CHARTS = PARAMETERS.text, PARAMETERS.charts


@dataclass(frozen=True)
class ChartParts:
    """Rectangles are in the foreground's pixels."""

    header: list[Band]  # the title and subtitle, with anything above or beside them
    plot: Rect[int]  # the marks, axes, labels and legend
    notes: list[Band]
    rules: list[Band]


@cache_in_context
def find_chart_parts(context: PlanningContext) -> ChartParts | None:
    """Returns None if the background is not flat."""
    foreground = context.foreground
    if foreground.content is None:
        return None
    all_bands = find_bands(foreground, foreground.content)
    rules = [band for band in all_bands if band.is_rule and not band.is_protected]
    bands = [band for band in all_bands if band not in rules]
    if not bands:
        return None
    header = bands[: _count_header_bands(context, bands)]
    body = bands[len(header) :]
    plot_count = _find_notes_start(context, body)
    plot, notes = get_bounds(band.rect for band in body[:plot_count]), body[plot_count:]
    top = header[-1].rect.bottom if header else 0
    bottom = notes[0].rect.top if notes else foreground.bounds.bottom
    for rule in (band.rect for band in rules if top <= band.rect.top < bottom):
        # A rule next to the plot may be its axis, its outermost grid line or a constant series.
        distance = max(plot.top - rule.bottom, rule.top - plot.bottom)
        if distance < 2 * min(rule.top - top, bottom - rule.bottom):
            plot = plot.union(rule)
    return ChartParts(
        header, plot, notes, [each for each in rules if not plot.intersect(each.rect)]
    )


def is_droppable(parts: ChartParts, note: Band) -> bool:
    """A note may yet be a legend, or the caption that serves as a title, and is then only moved."""
    is_caption = not parts.header and note is parts.notes[0]
    return not (note.is_protected or note.has_mark or is_caption)


def _count_header_bands(context: PlanningContext, bands: list[Band]) -> int:
    middle = (bands[0].rect.top + bands[-1].rect.bottom) / 2
    count = 0
    title: Band | None = None
    for index, band in enumerate(bands[:-1]):
        if band.rect.bottom > middle:
            break
        if title is None:
            threshold = max(_CHARTS.min_title_score, _get_score(context, band, "legend"))
            if _get_score(context, band, "title") > threshold:
                title = band
            elif index < 2 and _get_score(context, band, "plot") < _CHARTS.max_plot_score:
                continue  # a logo or a kicker may precede the title
            else:
                break
        elif not (
            band.continues(bands[index - 1])
            or _continues_columns(context, bands, index)
            or _is_subtitle(context, bands, index, title)
        ):
            break
        below = bands[index + 1]
        gap = below.rect.top - band.rect.bottom
        is_detached = gap > _TEXT.word_gap * min(band.line_height, below.line_height)
        if is_detached and not (
            below.continues(band) or _continues_columns(context, bands, index + 1)
        ):
            count = index + 1
    return count


def _continues_columns(context: PlanningContext, bands: list[Band], index: int) -> bool:
    """Whether `bands[index]` is the next line of a title, or of a legend or logo beside it."""
    above, band = bands[index - 1 : index + 1]
    is_near = band.rect.top - above.rect.bottom < _TEXT.paragraph_gap * above.line_height
    is_plot = _get_score(context, band, "plot") > _CHARTS.max_plot_score
    return is_near and not is_plot and any(each.column_count > 1 for each in bands[:index])


def _is_subtitle(context: PlanningContext, bands: list[Band], index: int, title: Band) -> bool:
    """Whether `bands[index]` starts a paragraph of the header, unlike a heading in the plot."""
    above, band, below = bands[index - 1 : index + 2]
    if not _is_text(context, band) or _get_score(context, band, "plot") > _CHARTS.max_plot_score:
        return False
    content = get_bounds(each.rect for each in bands)
    is_short = band.rect.width < _CHARTS.max_label_width * content.width
    gap_above, gap_below = band.rect.top - above.rect.bottom, below.rect.top - band.rect.bottom
    is_nearer_plot = gap_below < gap_above * (1 if is_short else _CHARTS.heading_gap_ratio)
    if is_nearer_plot and not below.continues(band):
        return False  # an axis's unit or topmost label, or the first panel's heading
    is_centered = band.is_centered_on(title) and not title.starts_at(content.left)
    return band.is_long and (band.starts_at(title.rect.left) or is_centered)


def _find_notes_start(context: PlanningContext, bands: list[Band]) -> int:
    """Returns the index of the first note, or `len(bands)`."""
    left = min(band.rect.left for band in bands)
    start = len(bands)
    for index in range(len(bands) - 1, 0, -1):
        above, band = bands[index - 1 : index + 1]
        # The model takes any last line for a note, but an axis's title is not flush left.
        is_flush_prose = band.starts_at(left) and _is_text(context, band)
        if not _is_note(context, band, is_flush_prose):
            break
        if is_flush_prose and band.is_long and not band.continues(above):
            start = index
    return start


def _is_note(context: PlanningContext, band: Band, is_flush_prose: bool) -> bool:
    """Adds the model's evidence for notes, against data, to the pixels' evidence."""
    if band.column_count > 2 or band.has_tick_labels:
        return False
    data_score = max(_get_score(context, band, "plot"), _get_score(context, band, "legend"))
    evidence = _get_score(context, band, "notes") - data_score
    evidence += _CHARTS.prose_evidence * is_flush_prose
    return evidence >= _CHARTS.min_notes_evidence


def _is_text(context: PlanningContext, band: Band) -> bool:
    return band.is_prose and _get_score(context, band, "text") >= _CHARTS.min_text_score


@cache_in_context
def _get_score(context: PlanningContext, band: Band, channel: str) -> float:
    return float(context.analysis.get_channel(channel)[band.map_cells].mean())
