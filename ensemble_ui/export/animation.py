"""Encodes the frames that the browser captured as a GIF, which all presentation software can play."""

import io
from collections.abc import Sequence
from itertools import accumulate, pairwise

from PIL import Image

from ensemble_ui.settings.form import UserFacingError

MAX_FRAMES = 32
MAX_FRAME_PIXELS = 800_000  # per frame
MAX_ANIMATION_BYTES = 10_000_000  # the total size of the PNG frames
LAST_FRAME_MILLISECONDS = 2_500  # The animation pauses on the last frame before it loops.


def encode_gif(content: bytes, lengths: Sequence[int], frame_milliseconds: int) -> bytes:
    """`content` is concatenated PNG files, and `lengths` holds the size of each in bytes."""
    frames = [_decode_frame(content[start:end]) for start, end in pairwise(accumulate(lengths, initial=0))]
    # With one palette for all frames, unchanged pixels keep their colour and are stored once.
    width, height = frames[0].size
    y_offsets = range(0, len(frames) * height, height)
    stacked_frames = Image.new("RGB", (width, y_offsets.stop))
    for y_offset, frame in zip(y_offsets, frames, strict=True):
        stacked_frames.paste(frame, (0, y_offset))
    stacked_frames = stacked_frames.quantize(
        255, Image.Quantize.MEDIANCUT
    )  # An octree would merge white and pale grey.
    first_frame, *other_frames = (
        stacked_frames.crop((0, y_offset, width, y_offset + height)) for y_offset in y_offsets
    )
    durations = [frame_milliseconds] * len(other_frames) + [max(frame_milliseconds, LAST_FRAME_MILLISECONDS)]
    file = io.BytesIO()
    first_frame.save(file, "GIF", save_all=True, append_images=other_frames, duration=durations, loop=0)
    return file.getvalue()


def _decode_frame(png: bytes) -> Image.Image:
    try:
        frame = Image.open(io.BytesIO(png), formats=["PNG"])
        if frame.width * frame.height <= MAX_FRAME_PIXELS:
            return frame.convert("RGB")
    except OSError, Image.DecompressionBombError:
        pass
    raise UserFacingError(
        f"Each frame of an animation must be a PNG picture of at most {MAX_FRAME_PIXELS:,} pixels."
    )
