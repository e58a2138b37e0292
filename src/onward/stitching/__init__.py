"""Zones, links, assignment, bootstrap and hand-off: where paths and matching meet."""

from onward.stitching.handoff import Handoff, where_next
from onward.stitching.network import Network
from onward.stitching.result import Stitched
from onward.stitching.sightings import Sightings
from onward.stitching.stitcher import stitch

__all__ = ["Handoff", "Network", "Sightings", "Stitched", "stitch", "where_next"]
