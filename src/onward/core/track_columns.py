"""The usual names for the columns of a table of tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from onward.core.errors import OnwardError
from onward.core.spelling import nearest, plain, quoted, unknown

# Earlier names win: a table with `track_id` uses `id` for something else.
NAMES = {
    "frame": "frame frame_index frame_idx frame_id frame_number frame_num frame_no frame_nr fid",
    "id": "track_id tracker_id tracking_id track object_id obj_id target_id person_id "
    "pedestrian_id ped_id vehicle_id agent_id id pid tid particle identity",
    "label": "label class_name class category type object_type agent_type name cls class_id "
    "category_id",
    "camera": "camera camera_id camera_name cam cam_id cid",
    "left": "left bb_left bbox_left box_left x_min min_x x1 xtl tl_x bbox_x1 x0",
    "top": "top bb_top bbox_top box_top y_min min_y y1 ytl tl_y bbox_y1 y0",
    "right": "right bb_right bbox_right box_right x_max max_x x2 xbr br_x bbox_x2",
    "bottom": "bottom bb_bottom bbox_bottom box_bottom y_max max_y y2 ybr br_y bbox_y2",
    "width": "bb_width bbox_width box_width bbox_w w width",
    "height": "bb_height bbox_height box_height bbox_h h height",
    "cx": "cx xc x_center x_centre center_x centre_x centroid_x",
    "cy": "cy yc y_center y_centre center_y centre_y centroid_y",
    "x": "x bbox_x pos_x position_x",
    "y": "y bbox_y pos_y position_y",
    "lost": "lost",
    "outside": "outside",
    "ignored": "ignored ignore",
}
FLAGS = ("lost", "outside", "ignored")
SHAPES = (
    (("left", "top", "right", "bottom"), ("xyxy",)),
    (("left", "top", "width", "height"), ("ltwh",)),
    (("cx", "cy", "width", "height"), ("cxcywh",)),
    (("x", "y", "width", "height"), ("ltwh", "cxcywh")),
    (("cx", "cy"), ("xyxy",)),
    (("x", "y"), ("xyxy",)),
)


@dataclass(frozen=True)
class TrackColumns:
    """Positions in a header.

    Attributes:
        roles: The column for each key of `NAMES` that the table has.
        box: Four columns for a box, or two for a point.
        layouts: What those columns may mean.
    """

    roles: Mapping[str, int]
    box: Sequence[int]
    layouts: Sequence[str]


def column_roles(header: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column. `named` gives the columns that have unusual names."""
    names = [plain(name) for name in header]
    usual = {role: [plain(name) for name in words.split()] for role, words in NAMES.items()}
    if "x0" in names and "x1" in names:
        usual |= {"left": ["x0"], "top": ["y0"], "right": ["x1"], "bottom": ["y1"]}
    for role, name in named.items():
        if role not in NAMES:
            raise OnwardError(unknown("key of `columns`", role, NAMES))
        usual = {r: [n for n in found if n != plain(name)] for r, found in usual.items()}
        usual[role] = [plain(name)]
    present = {role: [name for name in found if name in names] for role, found in usual.items()}
    return {role: names.index(found[0]) for role, found in present.items() if found}


def track_columns(header: Sequence[str], named: Mapping[str, str]) -> TrackColumns:
    roles = column_roles(header, named)
    for role in (*named, "frame", "id"):
        if role not in roles:
            raise OnwardError(_absent(role, named.get(role, role), header))
    for position in roles.values():
        if [plain(name) for name in header].count(plain(header[position])) > 1:
            raise OnwardError(f"two columns are named {quoted(header[position])}")
    for shape, layouts in SHAPES:
        if len(shape) == 2 and ("width" in roles) != ("height" in roles):
            break  # Half a size is a misspelt box, not a point.
        if all(role in roles for role in shape):
            return TrackColumns(roles, [roles[role] for role in shape], layouts)
    closest = max((shape for shape, _ in SHAPES[:4]), key=lambda s: sum(r in roles for r in s))
    role = next(role for role in closest if role not in roles)
    raise OnwardError(_absent(role, role, header))


def _absent(role: str, name: str, header: Sequence[str]) -> str:
    near = nearest(name, header, 0.7)
    return (
        f"no {name!r} column{f' (is it {quoted(near)}?)' if near else ''}; add one, or name it "
        f'with columns = {{{role} = "..."}}'
    )
