"""Writes awkward pictures into the current folder, and what Pillow makes of each in each way."""

import os
import struct

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

random = np.random.default_rng(1)
photo = Image.fromarray(np.kron(random.integers(0, 2, (6, 8, 3)) * 255, np.ones((5, 5, 1))).astype(np.uint8))
for folder in "pictures", "refused":
    os.mkdir(folder)


def save(name: str, picture: Image.Image = photo, folder: str = "pictures", **options: object) -> str:
    path = os.path.join(folder, name)
    picture.save(path, **options)
    return path


def write(path: str, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


for mode in "1", "L", "P", "RGB", "RGBA":
    save(f"{mode}.bmp", photo.crop((0, 0, 37, 30)).convert(mode))
for mode, ending in ("1", "pbm"), ("L", "pgm"), ("RGB", "ppm"):
    save(f"{mode}.{ending}", photo.crop((0, 0, 37, 30)).convert(mode))
write("pictures/text.ppm", b"P3\n# a comment\n2 1\n15\n0 7 15 # another\n 15 3 0\n")
write("pictures/text.pbm", b"P1 3 2\n101\n0 1 0")
write("pictures/wide.ppm", b"P6 1 1 1023\n" + struct.pack(">3H", 0, 500, 1023))
for index in 0, 3:
    save(f"transparent-{index}.gif", photo.quantize(8), transparency=index)
save("cmyk.tif", Image.fromarray(random.integers(0, 256, (30, 40, 4), np.uint8)).convert("CMYK"))
plain = read(save("no-unit.tif", resolution_unit=2))
write("pictures/no-unit.tif", plain.replace(struct.pack("<HHII", 296, 3, 1, 2), struct.pack("<HHII", 296, 3, 1, 0)))
bands = read(save("four-bands.tif", photo.convert("RGBA")))
write("pictures/four-bands.tif", bands.replace(struct.pack("<HHI", 338, 3, 1), struct.pack("<HHI", 65000, 3, 1)))

for orientation in range(1, 9):
    xmp = f'<x tiff:Orientation="{orientation}"/>'
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp)
    save(f"xmp-{orientation}.png", pnginfo=text)
    save(f"xmp-{orientation}.jpg", xmp=xmp.encode(), subsampling=0)
exif = Image.Exif()
exif[0x112] = 3
save("exif-and-xmp.jpg", exif=exif, xmp=xmp.encode(), subsampling=0)
save("exif-and-xmp.webp", exif=exif, xmp=xmp.encode(), lossless=True)
save("xmp-progressive.jpg", xmp=xmp.encode(), progressive=True, subsampling=0)
text = PngImagePlugin.PngInfo()
text.add_text("Raw profile type exif", f"\nexif\n  32\n{exif.tobytes().hex()}\n")
save("imagemagick.png", pnginfo=text)

for mode in "F", "I", "LAB":
    save(f"{mode}.tif", Image.new(mode, (4, 4)), "refused")
for name in "RGB.bmp", "RGB.ppm", "no-unit.tif", "four-bands.tif":
    write(f"refused/cut-{name}", read(f"pictures/{name}")[:1500])

SIZE = 52, 22
for name in os.listdir("pictures"):
    picture = ImageOps.exif_transpose(Image.open(os.path.join("pictures", name))).convert("RGB")
    for way, kind in ("bilinear", Image.BILINEAR), ("bicubic", Image.BICUBIC):
        np.asarray(picture.resize(SIZE, kind)).tofile(f"{name}.fill-{way}")
        np.asarray(ImageOps.pad(picture, SIZE, kind, (114, 0, 255))).tofile(f"{name}.contain-{way}")
