"""A waveform file of any format as a stream of VCD text. Its content tells the format."""

import codecs
import contextlib
import functools
import itertools
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from leakline.errors import InputError
from leakline.waveforms.fst import FstDecoder

__all__ = ["Stream"]

_CHUNK = 128 << 10
_HEAD = 32

_GZIP = b"\x1f\x8b"
_FST = b"\0" + (329).to_bytes(8, "big")
"""The type and the length of the first block."""
_PACKED_FST, _PACKED_AT = b"\xfe", 17
_MOST_LAYERS = 3

_UNPACK = "Unpack it first, or use gzip"
_OTHER_FORMATS = {
    b"GHDLwave": "is a GHW file. Run GHDL with --vcd or --fst",
    b"BZh": f"is compressed with bzip2. {_UNPACK}",
    b"\xfd7zXZ": f"is compressed with xz. {_UNPACK}",
    b"\x28\xb5\x2f\xfd": f"is compressed with zstd. {_UNPACK}",
    b"PK\x03\x04": f"is a zip archive. {_UNPACK}",
}


class Stream(contextlib.ExitStack):
    """A file that is cut short just ends, and sets :attr:`cut_short`."""

    def __init__(self, path: Path, decoder: FstDecoder) -> None:
        super().__init__()
        self.format = "VCD"
        self.cut_short = False
        self._path, self._decoder = path, decoder
        self._text = self._unwrap()
        self._rest = b""

    def read(self, most: int) -> bytes:
        try:
            content = self._rest or next(self._text, b"")
        except EOFError:
            self.cut_short, content = True, b""
        except zlib.error as error:
            raise self.unreadable(f"it is damaged ({str(error).rpartition(': ')[2]})") from None
        except ValueError as error:
            raise self.unreadable(str(error)) from None
        except OSError as error:
            raise InputError(f"{self._path} cannot be read: {error.strerror}.") from None
        content, self._rest = content[:most], content[most:]
        return content

    def unreadable(self, cause: str) -> InputError:
        return InputError(f"{self._path} cannot be read as {self.format}: {cause.rstrip('.')}.")

    def _unwrap(self) -> Iterator[bytes]:
        file = self.enter_context(self._path.open("rb"))
        chunks: Iterator[bytes] = iter(functools.partial(file.read1, _CHUNK), b"")
        for layer in range(_MOST_LAYERS):
            head = b""
            with contextlib.suppress(StopIteration):
                while len(head) < _HEAD:
                    head += next(chunks)
            if head.startswith(_PACKED_FST) and head.startswith(_GZIP, _PACKED_AT):
                head = head[_PACKED_AT:]
            if not head.startswith(_GZIP):
                yield from self._decode(head, chunks, in_place=layer == 0 and file.seekable())
                return
            self.format, chunks = "gzip", _gunzip(itertools.chain([head], chunks))
        raise ValueError("it is compressed over and over")

    def _decode(self, head: bytes, rest: Iterator[bytes], in_place: bool) -> Iterator[bytes]:
        for magic, advice in _OTHER_FORMATS.items():
            if head.startswith(magic):
                raise InputError(f"{self._path} {advice}.")
        if not head.startswith(_FST):
            yield head.removeprefix(codecs.BOM_UTF8)
            yield from rest
            return
        self.format, path = "FST", self._path.resolve()
        if not in_place:  # An FST is not read from front to back.
            with contextlib.suppress(EOFError), (path := self._scratch()).open("wb") as copy:
                copy.writelines(itertools.chain([head], rest))
        hier = Path(f"{self._path}.hier")
        yield from self._decoder.decode(path, hier if hier.is_file() else None)

    def _scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory()), "unpacked.fst")


def _gunzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Member after member. Of one that is cut short, all that can be had comes before EOFError."""
    member = zlib.decompressobj(wbits=31)
    for packed in chunks:
        while True:
            if member.eof:
                if not (packed := packed.lstrip(b"\0")):
                    break
                member = zlib.decompressobj(wbits=31)
            if content := member.decompress(packed, _CHUNK):
                yield content
            packed = member.unused_data if member.eof else member.unconsumed_tail
            if not content and not packed:
                break
    if not member.eof:
        raise EOFError
