"""A site's learned network, which is one model file."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.io.model_file import Stored, nest, read_model, unnest, write_model
from onward.paths.memory import SiteMemory
from onward.stitching.evidence import Evidence
from onward.stitching.gates import Gates
from onward.stitching.looks import Lens, StitchMethod
from onward.stitching.metric import Centres, Cohort, Scatter
from onward.stitching.problem import Learned
from onward.stitching.resumption import Breaks
from onward.stitching.roster import Roster
from onward.stitching.sightings import Sightings
from onward.stitching.templates import Template
from onward.stitching.traffic import Traffic
from onward.stitching.zones import Zones

KIND = "network"
Record = TypeVar("Record")


@dataclass(frozen=True, eq=False)
class Network:
    """Zones, links, matchers and the identities given so far. `stitch` makes and takes one.

    Attributes:
        offsets: Seconds added to each camera's clock.
        lens: None if it was learned without crops.
        memory: Each camera's routes; None if it was learned without tracks of positions.
    """

    method: StitchMethod
    max_gap: float
    gates: Gates
    offsets: Mapping[str, float]
    learned: Learned
    lens: Lens | None
    memory: SiteMemory | None
    roster: Roster

    def __repr__(self) -> str:
        return f"<Network: {len(self.offsets)} cameras, {len(self.learned.traffic.keys)} links>"

    def save(self, path: FilePath) -> None:
        learned, gates, roster = self.learned, self.gates, self.roster
        parts = {
            "traffic": _stored(learned.traffic),
            "breaks": _stored(learned.breaks),
            "centres": _stored(learned.centres),
            "cohort": _stored(learned.cohort),
            "scatter": _stored(learned.scatter),
            "evidence": _stored(learned.evidence),
            "latest": _stored(roster.latest),
            **{f"template{key}": t.matcher.stored() for key, t in learned.templates.items()},
        }
        if self.memory:
            parts["memory"] = self.memory.stored()
        if self.lens:
            parts["lens"] = Stored({"recipe": self.lens.recipe}, {"basis": self.lens.basis})
            parts["reduction"] = Stored({}, self.lens.reduction)
        arrays = {
            "maps": gates.zones.maps,
            "heading": gates.heading,
            "mean": gates.mean,
            "spread": gates.spread,
            "whitener": learned.whitener,
            "scale": learned.scale,
            "keys": roster.keys,
            "identities": roster.identities,
            "vectors": roster.vectors,
        }
        for name, part in parts.items():
            arrays |= nest(name, part.arrays)
        settings = {
            "method": self.method,
            "max_gap": self.max_gap,
            "cameras": [
                (name, size, self.offsets[name]) for name, size in gates.zones.sizes.items()
            ],
            "families": list(gates.families),
            "overlaps": sorted(learned.overlaps),
            "templates": [(key, template.null) for key, template in learned.templates.items()],
            "parts": {name: part.settings for name, part in parts.items()},
        }
        write_model(path, KIND, Stored(settings, arrays))

    @classmethod
    def load(cls, path: "FilePath | Network", templates: bool = True) -> "Network":
        """A `Network` passes through. Only stitching needs `templates`, which are slow to load."""
        if isinstance(path, Network):
            return path
        stored = read_model(path, KIND)
        try:
            return cls._from_stored(stored, templates)
        except (KeyError, TypeError, ValueError, OnwardError) as error:
            raise OnwardError(f"{path}: the model is damaged or too new: {error}") from error

    @classmethod
    def _from_stored(cls, stored: Stored, with_templates: bool) -> "Network":
        settings, arrays = stored.settings, stored.arrays
        parts = {name: Stored(own, unnest(name, arrays)) for name, own in settings["parts"].items()}
        templates = {}
        for key, (mean, spread) in settings["templates"] if with_templates else ():
            from onward.matching.matcher import Matcher

            templates[key] = Template(Matcher.from_stored(parts[f"template{key}"]), (mean, spread))
        sizes = {name: size and tuple(size) for name, size, _ in settings["cameras"]}
        zones = Zones(sizes, arrays["maps"])
        learned = Learned(
            _restored(Traffic, parts["traffic"]),
            _restored(Breaks, parts["breaks"]),
            _restored(Centres, parts["centres"]),
            _restored(Cohort, parts["cohort"]),
            _restored(Scatter, parts["scatter"]),
            arrays["whitener"],
            arrays["scale"],
            _restored(Evidence, parts["evidence"]),
            {(a, b) for a, b in settings["overlaps"]},
            templates,
        )
        lens, latest = parts.get("lens"), _restored(Sightings, parts["latest"])
        return cls(
            settings["method"],
            settings["max_gap"],
            Gates(zones, settings["families"], arrays["heading"], arrays["mean"], arrays["spread"]),
            {name: offset for name, _, offset in settings["cameras"]},
            learned,
            Lens(lens.settings["recipe"], parts["reduction"].arrays, lens.arrays["basis"])
            if lens
            else None,
            SiteMemory.from_stored(parts["memory"]) if "memory" in parts else None,
            Roster(arrays["keys"], arrays["identities"], latest, arrays["vectors"]),
        )


def _stored(record: Any) -> Stored:
    """A dataclass of arrays. Those of text go with the settings."""
    arrays: dict[str, Array] = {f.name: np.asarray(getattr(record, f.name)) for f in fields(record)}
    texts = {name: array.tolist() for name, array in arrays.items() if array.dtype.kind == "U"}
    return Stored(texts, {name: array for name, array in arrays.items() if name not in texts})


def _restored(kind: type[Record], stored: Stored) -> Record:
    return kind(**stored.arrays, **{name: np.array(x, str) for name, x in stored.settings.items()})
