"""Writes samples/: one small pattern as other programs save it.

Needs Pillow, ImageMagick and heif-enc.

A file's name starts with the reference it must decode to: colour, grey or ink (black and white).
"""

import struct
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

FOLDER = Path(__file__).parent / "samples"
TURNS = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_90 TRANSVERSE ROTATE_270"
CONVERTED = {
    "colour-interlaced.png": "-interlace PNG -define png:color-type=2",
    "colour-16.png": "-define png:bit-depth=16 -define png:color-type=2",
    "colour-411.jpg": "-quality 98 -sampling-factor 4x1",
    "colour-440.jpg": "-quality 98 -sampling-factor 1x2",
    "colour-ycck.jpg": "-quality 98 -colorspace CMYK",
    "colour-tiles.tif": "-define tiff:tile-geometry=16x16 -compress zip",
    "colour-planar.tif": "-interlace plane",
    "colour-16-big-endian.tif": "-depth 16 -define tiff:endian=msb -define tiff:rows-per-strip=4",
    "colour-lossy-565.bmp": "-type TrueColor -define bmp:subtype=RGB565",
    "grey-palette-runs.bmp": "-type Palette -compress RLE",
    "colour-os2.bmp": "-define bmp:format=bmp2",
    "grey-palette-os2.bmp": "-type Palette -define bmp:format=bmp2",
    "colour.pam": "",
    "colour-lossy-6-bit.ppm": "-depth 6",
    "colour-16-text.ppm": "-depth 16 -compress none",
    "colour-planar-tiles.tif": "-interlace plane -define tiff:tile-geometry=16x16",
    "colour-lossy-lab.tif": "-colorspace Lab",
    "colour-text.ppm": "-compress none",
    "grey-text.pgm": "-compress none",
    "ink-4-bit.png": "-define png:bit-depth=4 -define png:color-type=0",
    "ink-text.pbm": "-compress none",
    "colour-lossy-cmyk-16.tif": "-colorspace CMYK -depth 16 -compress zip",
    "colour-float.tif": "-define quantum:format=floating-point -depth 32 -compress zip",
}


def convert(source, name, options=""):
    command = ["convert-im6", FOLDER / source, "-strip", *options.split(), FOLDER / name]
    subprocess.run(command, check=True)


def save_plain(colour, grey, ink):
    for kind in ("ppm", "png", "bmp", "gif", "tif"):
        colour.save(FOLDER / f"colour.{kind}")
    for kind in ("pgm", "png", "bmp", "gif", "tif", "jpg"):
        grey.save(FOLDER / f"grey.{kind}", **({"quality": 98} if kind == "jpg" else {}))
    for kind in ("pbm", "png", "bmp"):
        ink.save(FOLDER / f"ink.{kind}")
    ink.convert("L").save(FOLDER / "ink.pgm")
    ink.save(FOLDER / "ink-fax.tif", compression="group4")
    colour.convert("RGBA").save(FOLDER / "colour-32.bmp")
    colour.quantize().save(FOLDER / "colour-palette.png")
    colour.save(FOLDER / "colour-lzw.tif", compression="tiff_lzw")
    colour.save(FOLDER / "colour-lossy.webp", quality=98)
    colour.save(FOLDER / "colour-lossless.webp", lossless=True)
    for kind in ("gif", "webp"):
        frames = {"save_all": True, "append_images": [ink.convert("RGB")], "lossless": True}
        colour.save(FOLDER / f"colour-animated.{kind}", **frames)
    for subsampling, name in enumerate(("444", "422", "420")):
        colour.save(FOLDER / f"colour-{name}.jpg", quality=98, subsampling=subsampling)
    colour.save(FOLDER / "colour-progressive.jpg", quality=98, progressive=True)
    colour.convert("CMYK").save(FOLDER / "colour-cmyk.jpg", quality=98)
    colour.convert("CMYK").save(FOLDER / "colour-cmyk.tif")


def save_turned(colour):
    for orientation, turn in enumerate(TURNS.split(), 2):
        exif = Image.Exif()
        exif[0x0112] = orientation
        turned = colour.transpose(Image.Transpose[turn])
        turned.save(FOLDER / f"colour-exif-{orientation}.jpg", exif=exif, quality=98)
        if orientation == 6:
            for kind in ("png", "webp", "tif"):
                turned.save(FOLDER / f"colour-exif-6.{kind}", exif=exif, lossless=True)
            turned.quantize().save(FOLDER / "colour-exif-6-palette.tif", exif=exif)


def save_transparent(grey, ink):
    levels = np.array(grey)
    on_glass = Image.fromarray(np.dstack([0 * levels] * 3 + [255 - levels]))
    for kind in ("png", "webp", "tif"):
        on_glass.save(FOLDER / f"grey-alpha.{kind}", lossless=True)
    on_glass.convert("LA").save(FOLDER / "grey-two-channels.png")
    convert("grey-alpha.png", "grey-alpha.bmp", "-type TrueColorAlpha")
    convert("grey-alpha.png", "grey-premultiplied.tif", "-define tiff:alpha=associated")
    convert("grey-alpha.png", "grey-alpha.pam")
    keyed = Image.fromarray(np.array(ink).astype("u1"), "P")
    keyed.putpalette([0, 0, 0, 255, 0, 0])
    for kind in ("png", "gif"):
        keyed.save(FOLDER / f"ink-keyed.{kind}", transparency=1)


def save_deep(grey):
    narrow = np.array(grey).astype("u2") * 4 + 2000
    Image.fromarray(narrow).save(FOLDER / "grey-narrow.png")
    Image.fromarray(~narrow).save(FOLDER / "grey-narrow-negative.tif", tiffinfo={262: 0})
    header = b"P5 # twelve bits\n%d %d\n4095\n" % grey.size
    (FOLDER / "grey-narrow.pgm").write_bytes(header + narrow.astype(">u2").tobytes())
    narrow[-1, -1] = 65535
    Image.fromarray(narrow).save(FOLDER / "grey-narrow-hot-pixel.tif")


def save_tiff_kinds(colour, grey, ink):
    levels = np.array(grey).astype("f")
    Image.fromarray(levels).save(FOLDER / "grey-float-255.tif")
    Image.fromarray(np.array(grey).astype("i4") * 1000 - 70000).save(FOLDER / "grey-32-bit.tif")
    celsius = 20 + levels / 16
    celsius[0, 0] = np.nan
    Image.fromarray(celsius).save(FOLDER / "grey-float-celsius.tif")
    padded = Image.merge("RGBX", [*colour.split(), Image.new("L", colour.size)])
    padded.save(FOLDER / "colour-unspecified-sample.tif")
    colour.convert("YCbCr").save(FOLDER / "colour-lossy-ycbcr.tif")
    colour.save(FOLDER / "colour-lossy-jpeg.tif", compression="jpeg", quality=98)
    colour.save(FOLDER / "colour-pages.tif", save_all=True, append_images=[ink.resize((9, 9))])
    command = ["convert-im6", "(", FOLDER / "ink.pgm", "-resize", "9x9", ")", FOLDER / "colour.ppm"]
    subprocess.run([*command, "-strip", FOLDER / "colour-after-preview.tif"], check=True)
    file = (FOLDER / "colour-after-preview.tif").read_bytes()
    page, preview = (struct.pack("<HHII", 254, 4, 1, kind) for kind in (2, 1))
    (FOLDER / "colour-after-preview.tif").write_bytes(file.replace(page, preview, 1))


def save_newer_formats(colour):
    colour.save(FOLDER / "colour.jp2")
    colour.save(FOLDER / "colour.j2k")
    colour.resize((370, 290)).save(FOLDER / "scan.pdf", resolution=200, quality=90)
    for kind, options in (("heic", []), ("avif", ["--avif"])):
        target = FOLDER / f"colour-lossy.{kind}"
        command = ["heif-enc", *options, "-q", "95", "-p", "chroma=444", "-o", target]
        subprocess.run([*command, FOLDER / "colour.png"], check=True)


def save_as_ios_18():
    """The HEIC, with an item for an HDR version, and metadata that belongs to both versions."""
    file = bytearray((FOLDER / "colour-lossy.heic").read_bytes())
    data = file.index(b"mdat") + 4

    def append(kind, more, count_at=0, count=0):
        start = file.index(kind) - 4
        end = start + struct.unpack_from(">I", file, start)[0]
        file[end:end] = more
        file[start + count_at] += count
        for place in (start, file.index(b"meta") - 4):
            struct.pack_into(
                ">I", file, place, struct.unpack_from(">I", file, place)[0] + len(more)
            )

    for item, kind in ((3, b"tmap"), (4, b"uri ")):
        append(b"iinf", struct.pack(">I4sIHH4s2x", 22, b"infe", 2 << 24, item, 0, kind), 13, 1)
        append(b"iloc", struct.pack(">HHHIHII", item, 1, 0, 0, 1, 0, 8), 15, 1)
    append(b"iref", struct.pack(">I4s4H", 16, b"cdsc", 4, 2, 2, 3))
    moved = (struct.pack(">I", place) for place in (data, file.index(b"mdat") + 4))
    (FOLDER / "ios-18.heic").write_bytes(file.replace(*moved, 1))


def bmp(size, bits, compression, palette, pixels):
    start = 54 + len(palette)
    info = struct.pack("<IiiHHI20x", 40, *size, 1, bits, compression)
    return b"BM" + struct.pack("<I4xI", start + len(pixels), start) + info + palette + pixels


def save_odd_headers(colour, grey, ink):
    width, height = colour.size
    unused_alpha = np.dstack([np.array(colour)[..., ::-1], np.zeros((height, width), "u1")])
    top_down = bmp((width, -height), 32, 0, b"", unused_alpha.tobytes())
    (FOLDER / "colour-top-down.bmp").write_bytes(top_down)
    runs = b""
    for row in np.array(ink).astype(int).tolist()[::-1]:  # six pixels as they are, then runs of one
        runs += bytes([0, 6, *(16 * row[x] + row[x + 1] for x in (0, 2, 4)), 0])
        runs += b"".join(bytes([1, 16 * value]) for value in row[6:]) + b"\0\0"
    black_white = bytes(4) + b"\xff\xff\xff\0"
    (FOLDER / "ink-runs-4-bit.bmp").write_bytes(bmp(ink.size, 4, 2, black_white, runs + b"\0\1"))
    header = b"P5\r\n%d %d\r\n# exposure 20 ms\r\n255\r\n" % grey.size
    (FOLDER / "grey-windows.pgm").write_bytes(header + grey.tobytes())
    digits = "".join(str(int(not white)) for white in np.array(ink).ravel())
    (FOLDER / "ink-unspaced.pbm").write_text(f"P1 {width} {height} {digits}")


def main():
    y, x = np.mgrid[:29, :37]
    glow = np.clip((x * y) / 3 - 10, 0, 255)
    channels = np.dstack([np.clip(9 * x - 30, 0, 255), np.clip(11 * y - 30, 0, 255), glow])
    colour = Image.fromarray(channels.astype("u1"))
    grey = colour.convert("L")
    ink = Image.fromarray((x > 2 * y) | (x % 5 == 0))
    save_plain(colour, grey, ink)
    save_turned(colour)
    save_transparent(grey, ink)
    save_deep(grey)
    save_tiff_kinds(colour, grey, ink)
    save_newer_formats(colour)
    save_as_ios_18()
    save_odd_headers(colour, grey, ink)
    for kind in ("png", "jpg", "bmp", "tif"):
        options = {"quality": 98} if kind == "jpg" else {}
        grey.save(FOLDER / f"grey-oblong.{kind}", dpi=(200, 100), **options)
    for name, options in CONVERTED.items():
        convert({"c": "colour.ppm", "i": "ink.pgm"}.get(name[0], "grey.pgm"), name, options)


if __name__ == "__main__":
    main()
