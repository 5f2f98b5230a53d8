"""Lists the ways to arrange a chart's header, plot and source lines."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import log

from keepsight.domain.geometry import X_AXIS, Y_AXIS, Rect, get_bounds
from keepsight.planning.arrangement import Arrangements, Group, create_block, stack_groups
from keepsight.planning.chart_parts import ChartParts, find_chart_parts, is_droppable
from keepsight.planning.context import PlanningContext, cache_in_context
from keepsight.planning.parameters import PARAMETERS
from keepsight.planning.text import Band

_LAYOUTS, _CHARTS = PARAMETERS.layouts, PARAMETERS.charts
WRAP_WIDTHS = (0.55, 0.38)  # as shares of the header's width
MAX_WRAP_OVERFLOW = 1.35
MIN_WRAP_WIDTH = 7  # in line heights


@cache_in_context
def get_chart_arrangements(context: PlanningContext) -> Arrangements | None:
    parts = find_chart_parts(context)
    if parts is None:
        return None
    plot = create_block(context, parts.plot, 1 - _CHARTS.header_weight)
    return Arrangements(context, list(arrange_chart(context, parts, plot)))


def arrange_chart(context: PlanningContext, parts: ChartParts, plot: Group) -> Iterator[Group]:
    """Yields the header above the plot and beside it, at each scale, with each set of notes."""
    foreground = context.foreground
    line_height = min((band.line_height for band in parts.header + parts.notes), default=0)
    gap = min(max(line_height, 0.02 * parts.plot.height), 0.08 * parts.plot.height)
    gap *= context.size[0] / foreground.bounds.width
    headers = _list_headers(context, parts.header) if parts.header else []
    rules = [foreground.to_source(rule.rect) for rule in parts.rules]
    for footer, cost, omitted in _list_footers(context, parts):
        below = [footer] if footer else []
        body = stack_groups([plot, *below], Y_AXIS, [gap] * len(below)).add_cost(
            cost, omitted + rules
        )
        if not headers:
            yield body
        for index, (header, alignment) in enumerate(headers):
            for scale in _CHARTS.header_scales:
                scaled = header.scale(scale).add_cost(_CHARTS.rescale_cost * abs(log(scale)))
                is_unchanged = index == 0 and scale == 1
                if index == 0 or scale > 1:
                    yield stack_groups(
                        [scaled, body], Y_AXIS, [gap], None if is_unchanged else alignment
                    )
                column = scaled.add_cost(cost, omitted + rules)
                if footer:
                    fitted = footer.scale(min(scale, scaled.size[0] / footer.size[0], 1))
                    column = stack_groups([column, fitted], Y_AXIS, [1.5 * gap], alignment)
                row = stack_groups([column, plot], X_AXIS, [2 * gap], 0.5, _LAYOUTS.move_cost)
                yield replace(row, flexible_x=column.size[0])


def _list_headers(context: PlanningContext, bands: list[Band]) -> list[tuple[Group, float]]:
    """Returns the header as it is and in narrower forms, each with its alignment."""
    foreground, bounds = context.foreground, get_bounds(band.rect for band in bands)
    content = foreground.content or bounds
    left_margin, right_margin = bounds.left - content.left, content.right - bounds.right
    is_flush = all(band.starts_at(bounds.left) for band in bands)
    is_ragged = any(bounds.right - band.rect.right > 2 * band.line_height for band in bands)
    # Text that is centred or right-aligned may read from right to left, so it is not wrapped.
    is_left_aligned = is_flush and (is_ragged or right_margin - left_margin > bands[0].line_height)
    alignment = 0.0 if is_left_aligned or (is_flush and not left_margin) else 0.5
    headers = [create_block(context, bounds, _CHARTS.header_weight)]
    columns = foreground.split(bounds, X_AXIS, 3 * min(band.line_height for band in bands))
    if len(columns) == 2:  # a legend or a logo beside the title
        blocks = [create_block(context, each, _CHARTS.header_weight / 2) for each in columns]
        headers.append(stack_groups(blocks, Y_AXIS, [min(each.size[1] for each in blocks) / 2], 0))
    elif is_left_aligned:
        min_width = MIN_WRAP_WIDTH * max(band.line_height for band in bands)
        widths = [share * bounds.width for share in WRAP_WIDTHS]
        wrapped = (_wrap_header(context, bands, width) for width in widths if width >= min_width)
        headers += filter(None, wrapped)
    return [(header, alignment) for header in headers]


def _wrap_header(context: PlanningContext, bands: list[Band], max_width: float) -> Group | None:
    """Returns None if a line cannot be broken, since it would stand out from the wrapped ones."""
    scale = context.size[1] / context.foreground.bounds.height
    source_gaps = [below.rect.top - above.rect.bottom for above, below in pairwise(bands)]
    pieces: list[Rect[int]] = []
    gaps: list[float] = []
    for band, gap_above in zip(bands, [0, *source_gaps], strict=True):
        lines = band.wrap(max_width)
        leading = min([*source_gaps, 0.25 * band.line_height])
        pieces += lines
        gaps += [gap_above * scale] + [leading * scale] * (len(lines) - 1)
    if max(piece.width for piece in pieces) > MAX_WRAP_OVERFLOW * max_width:
        return None
    blocks = [create_block(context, piece, _CHARTS.header_weight / len(pieces)) for piece in pieces]
    return stack_groups(blocks, Y_AXIS, gaps[1:], 0)


def _list_footers(
    context: PlanningContext, parts: ChartParts
) -> Iterator[tuple[Group | None, float, list[Rect[int]]]]:
    """Yields each footer that may be shown, its cost, and the notes that it omits."""
    foreground, notes = context.foreground, parts.notes
    required = [index for index, band in enumerate(notes) if not is_droppable(parts, band)]
    sentence_starts = _find_sentence_starts(notes)
    latest = max(start for start in sentence_starts if start <= min([*required, len(notes)]))
    source_starts = [
        start
        for start in sentence_starts
        if sum(band.line_count for band in notes[start:]) <= _CHARTS.max_source_lines
    ]
    # The source comes last. It is kept whole, reduced to its last line, or dropped.
    starts = sorted({min(start, latest) for start in source_starts[:1] + source_starts[-2:]})
    for rank, start in enumerate(starts):
        kept = [band.rect for band in notes[start:]]
        omitted = [foreground.to_source(band.rect) for band in notes[:start]]
        footer = create_block(context, get_bounds(kept), 0) if kept else None
        yield footer, _CHARTS.source_line_cost * rank / max(len(starts) - 1, 1), omitted


def _find_sentence_starts(notes: list[Band]) -> list[int]:
    """Returns 0, `len(notes)`, and each index whose line follows one that ended early."""
    right = max((band.rect.right for band in notes), default=0)
    return [
        index
        for index in range(len(notes) + 1)
        if index in (0, len(notes)) or _ends_sentence(notes[index - 1], notes[index], right)
    ]


def _ends_sentence(above: Band, band: Band, right: int) -> bool:
    start, end = band.words[0]
    has_room = right - above.rect.right > end - start + band.line_height
    return (
        has_room
        or band.rect.top - above.rect.bottom > PARAMETERS.text.paragraph_gap * band.line_height
    )
