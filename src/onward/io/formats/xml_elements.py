"""XML as a stream of elements, in bounded memory, with no entities."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

from onward.core.errors import OnwardError
from onward.core.spelling import quoted
from onward.io.inputs import reading
from onward.io.text import MAX_LINE_BYTES, check_rows

MAX_DEPTH = 64
MAX_UNZIPPED_RATIO = 500  # Annotations shrink about 20 to 50 times.
CHUNK_BYTES = 2**16
ZIP_MAGIC = b"PK\x03\x04"


@dataclass(slots=True, eq=False)
class Element:
    path: Path
    line: int
    name: str
    attributes: dict[str, str]
    parent: "Element | None"
    text: str = ""

    def above(self, name: str) -> "Element | None":
        """The nearest enclosing element of this name."""
        element = self.parent
        while element and element.name != name:
            element = element.parent
        return element

    def numbers(self, *names: str) -> list[float]:
        try:
            return [float(self.attributes[name]) for name in names]
        except KeyError as error:
            raise self.fault(f"has no {error}") from error
        except ValueError as error:
            values = quoted([self.attributes.get(name) for name in names])
            raise self.fault(f"needs numbers for {', '.join(names)}, not {values}") from error

    def fault(self, cause: str) -> OnwardError:
        return OnwardError(f"{self.path}, line {self.line}: <{self.name}> {cause}")


def elements(path: Path) -> Iterator[Element]:
    """Each element as it closes, so children come before their parent."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    opened: list[Element] = []
    closed: list[Element] = []

    def refuse(cause: str) -> OnwardError:
        return OnwardError(f"{path}, line {parser.CurrentLineNumber}: {cause}")

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(opened) == MAX_DEPTH:
            raise refuse(f"over the limit of {MAX_DEPTH} nested elements")
        parent = opened[-1] if opened else None
        opened.append(Element(path, parser.CurrentLineNumber, name, attributes, parent))

    def text(content: str) -> None:
        if len(opened[-1].text) < 100:  # Only short values are ever needed.
            opened[-1].text += content

    def declaration(*_: object) -> None:
        raise refuse("XML entities and attribute defaults aren't allowed in a track file")

    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.EndElementHandler = lambda _: closed.append(opened.pop())
    parser.EntityDeclHandler = parser.AttlistDeclHandler = declaration
    count = quiet_bytes = 0
    for chunk in _chunks(path):
        try:
            parser.Parse(chunk, not chunk)
        except (expat.ExpatError, LookupError, ValueError) as error:
            cause = expat.ErrorString(parser.ErrorCode) or error
            raise refuse(f"the XML is damaged or cut off: {cause}") from error
        quiet_bytes = 0 if closed else quiet_bytes + len(chunk)
        if quiet_bytes > 16 * MAX_LINE_BYTES:
            raise refuse("over the limit of 16 MB for an element")
        check_rows(count := count + len(closed), path)
        yield from closed
        closed.clear()


def _chunks(path: Path) -> Iterator[bytes]:
    """The file's bytes, or those of the `annotations.xml` in a ZIP, and then an empty chunk."""
    with reading(path) as file:
        zipped = file.read(4) == ZIP_MAGIC
        size, _ = file.seek(0, 2), file.seek(0)
        if not zipped:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
        else:
            try:
                with zipfile.ZipFile(file) as archive, archive.open("annotations.xml") as inner:
                    if archive.getinfo(inner.name).file_size > MAX_UNZIPPED_RATIO * size:
                        raise OnwardError(
                            f"{path}: over the limit of {MAX_UNZIPPED_RATIO} times its size"
                        )
                    yield from iter(lambda: inner.read(CHUNK_BYTES), b"")
            except KeyError as error:
                raise OnwardError(
                    f"{path}: the ZIP has no annotations.xml; save a workbook as CSV"
                ) from error
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
                raise OnwardError(f"{path}: the ZIP is damaged, cut off or locked") from error
    yield b""
