"""Assigns each kind of degradation to a split. The model learns from `training` alone."""

from collections.abc import Callable
from random import Random

from PIL import Image

from training.icons import clutter, damage, trivial
from training.icons.icon_sets import Split

type Degradation = Callable[[Image.Image, Random, float], Image.Image]

DEGRADATIONS: dict[Split, dict[str, list[Degradation]]] = {
    "training": {
        "damaged": [
            damage.warp_elastically,
            damage.roughen_edges,
            damage.add_waves,
            damage.add_bulges,
            damage.skew_icon,
            damage.shift_slices,
            damage.displace_patches,
            damage.erase_shapes,
            damage.erode_patches,
            damage.cut_off_side,
            damage.blur_icon,
            damage.pixelate_icon,
            damage.add_noise,
            damage.compress_heavily,
            damage.fade_icon,
            damage.melt_icon,
            damage.add_ghost,
        ],
        "cluttered": [
            clutter.scatter_shapes,
            clutter.add_scribbles,
            clutter.add_speckles,
            clutter.pile_copies,
            clutter.add_busy_background,
            clutter.add_grid,
        ],
        "clashing": [
            clutter.paint_neon_patches,
            clutter.paint_neon_background,
            clutter.replace_colors,
            clutter.misregister_channels,
            clutter.paint_neon_stripes,
        ],
        "trivial": [
            trivial.replace_with_primitive,
            trivial.reduce_to_blob,
            trivial.enlarge_fragment,
            trivial.reduce_to_blocks,
        ],
    },
    "test": {
        "damaged": [
            damage.swirl_icon,
            damage.shuffle_tiles,
            damage.add_scratches,
            damage.smear_icon,
        ],
        "cluttered": [clutter.overprint_text, clutter.add_rays],
        "clashing": [clutter.paint_neon_checks, clutter.paint_neon_rings],
        "trivial": [trivial.reduce_to_hull, trivial.reduce_to_frame],
    },
}
