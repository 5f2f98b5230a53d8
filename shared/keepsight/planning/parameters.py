"""The planner's tuned values. They are part of the recipe, so a change remakes all results."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    """The objective's weights, in units of score. See `objective.py`."""

    importance: float = 1.0  # for keeping all of the importance
    zoom: float = 0.1  # per unit of log(scale / the scale of plain padding)
    padding: float = 0.5
    off_center: float = 0.03  # per window length between the subject and its ideal position
    crossing: float = 0.0  # for a cut through edges in the pixels
    detail_loss: float = 0.0  # for dropping all of those edges
    # For keeping part of an element.
    face_slice: float = 0.0
    face_crossing: float = 0.05  # for each face that the mask expects on a cut
    main_face_slice: float = 0.0  # between the forehead and the chin
    title_slice: float = 0.2
    text_slice: float = 0.02
    subject_slice: float = 0.15  # only if the window could hold the subject
    headroom_slice: float = 0.012
    neck_slice: float = 0.01
    # For dropping an element. A main face's costs are scaled by its share of all faces' area.
    main_face_loss: float = 0.13
    subject_loss: float = 0.0
    subject_top_loss: float = 0.12  # only if the window cannot hold the subject


@dataclass(frozen=True)
class PixelParameters:
    """Contrasts are differences in the most different channel, out of 255."""

    foreground_contrast: int = 12  # above compression noise, and below the palest bars
    flat_contrast: int = 5  # a smaller step between a block and its fill is invisible
    ringing_ratio: int = 5  # JPEG ringing is this many times fainter than the edge that causes it
    min_band_contrast: int = 400  # summed over its pixels; a fainter band is a speck of noise
    edge_contrast: int = 20
    color_contrast: int = 32  # between two channels, from which a mark counts as coloured
    colored_share: float = 0.06  # of a line's pixels; fewer coloured ones are fringes or noise
    plain_contrast: int = 28  # the shading of a studio backdrop
    plain_border_share: float = 0.65  # of the border that shows a plain background
    shaded_border_share: float = 0.9  # likewise, if that background is shaded
    flat_edge_share: float = 0.95  # of an edge that has one colour, for that colour to be the fill
    background_edge_share: float = 0.5  # likewise in a design or a portrait, instead of a blur
    max_frame_share: float = 0.1  # of the longer side


@dataclass(frozen=True)
class TextParameters:
    """Lengths are in line heights."""

    word_gap: float = 0.2
    column_gap: float = 1.6
    label_gap: float = 0.85
    dash_length: float = 1.3  # a longer dash is the key to a line
    leader_length: float = 7.0  # a longer stretch without letters is a grid line
    paragraph_gap: float = 0.8
    swatch_side: float = 0.45  # a solid square of this side is a mark, not a letter
    min_prose_width: float = 4.0


@dataclass(frozen=True)
class LayoutParameters:
    """Costs are in the objective's units, where 0.1 equals about 10% of zoom."""

    min_zoom: float = 0.8  # for every block, relative to plain padding
    shortfall_cost: float = 3.0  # per unit of log zoom below that
    block_cost: float = 0.004
    move_cost: float = 0.05  # for setting a group beside what it was above, or the reverse
    bleed_cost: float = 0.4  # for showing, inside the result, an object that the source cuts off
    max_anchored_slack: float = 0.4  # with more padding, such an object is centred after all


@dataclass(frozen=True)
class ChartParameters:
    """A score is a channel's mean over the pixels of a band."""

    margin: float = 0.025  # of the result's shorter side
    header_weight: float = 0.16  # the header's share of the zoom term
    header_scales: tuple[float, ...] = (1.25, 1.0, 0.8, 0.6)  # relative to the plot's
    rescale_cost: float = 0.05  # per unit of |log| of that scale
    colored_frame_cost: float = 0.25  # for dropping one, since it is the publisher's brand
    source_line_cost: float = 0.03  # for dropping all of the source lines
    max_source_lines: int = 3
    min_text_score: float = 0.3
    min_title_score: float = 0.3
    max_plot_score: float = 0.6  # of a band in the header
    max_label_width: float = 0.4  # of the chart's
    heading_gap_ratio: float = 0.6  # a longer line's gap below / its gap above, to join the plot
    min_notes_evidence: float = 0.5
    prose_evidence: float = 0.5  # what flush-left prose adds to the notes score
    summary_row_cost: float = 0.35  # for dropping all of the categories
    max_summary_zoom: float = 1.8


@dataclass(frozen=True)
class DesignParameters:
    margin: float = 0.05  # of the result's shorter side
    min_gutter: float = 0.014  # of the root of the source's area
    max_gutter: float = 0.05  # of its longer side; wider gutters shrink to this
    group_scales: tuple[float, ...] = (1.0, 1.4, 0.7)  # of one group, relative to the other
    rescale_cost: float = 0.15  # per unit of |log| of that scale
    min_group_importance: float = 0.15  # a logo or a decoration is not set apart
    min_page_aspect: float = 3.0  # height / width, from which a page shows its top
    max_chart_aspect: float = 8.0  # from which even a likely chart is taken for a page


@dataclass(frozen=True)
class FramingParameters:
    subject_share: float = 0.1  # of a photo's framing map; attention has the rest
    subject_threshold: float = 0.15
    subject_error: float = 0.02  # of the side: how far the subject may reach beyond its mask
    head_share: float = 0.3  # of a subject's mask, from its top
    min_subject_fit: float = 0.92  # if no window holds this share, the subject may be cut
    center_bias: float = 0.3  # that map is multiplied by exp(-center_bias * r**2)
    ideal_height: float = 0.44  # of the window, at which a photo's subject is placed
    headroom: float = 0.12  # in face heights
    main_face_attention: float = 0.6  # relative to the face that draws the most
    min_main_face_height: float = 0.2  # of the shorter side; no padding for smaller faces
    pair_share: float = 0.38  # of the importance, from which two faces are the subject
    pair_spread: float = 1.5  # in window lengths; a nearer pair is left to the other terms
    subject_margin: float = 0.08  # of the result's shorter side
    face_margin: float = 0.2
    min_window_pixels: int = 96  # `subject` and `face` do not zoom in further


@dataclass(frozen=True)
class CondenseParameters:
    """In shares of the image's importance."""

    content_value: float = 0.15  # of all cells that have edges
    element_value: float = 0.05  # of each cell in a title or a main face
    cut_cost: float = 0.012  # doubled where the cut crosses edges


@dataclass(frozen=True)
class PlannerParameters:
    crop: Weights = Weights()
    photo: Weights = Weights(
        zoom=0.2, padding=0.46, headroom_slice=0.05, main_face_slice=0.2, main_face_loss=1.2
    )
    layout: Weights = Weights(
        zoom=1.0,
        padding=0.04,
        crossing=1.0,
        detail_loss=3.0,
        face_slice=2.0,
        title_slice=2.0,
        text_slice=1.0,
        main_face_loss=2.0,
        subject_loss=2.0,
    )
    # `auto` multiplies a chart's probability by the harm of mistaking it for another kind.
    chart_risk: float = 2.5
    # A photo's probability falls with text beyond a credit's share of the image.
    credit_text_share: float = 0.035
    photo_text_decay: float = 0.02
    pixels: PixelParameters = PixelParameters()
    text: TextParameters = TextParameters()
    layouts: LayoutParameters = LayoutParameters()
    charts: ChartParameters = ChartParameters()
    designs: DesignParameters = DesignParameters()
    condense: CondenseParameters = CondenseParameters()
    framing: FramingParameters = FramingParameters()


PARAMETERS = PlannerParameters()
