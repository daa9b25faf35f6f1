"""Writes pictures of many kinds into the current folder, and what torchvision makes of each."""

import importlib.util
import os

import numpy as np
import torch
from PIL import Image, ImageOps
from torchvision import transforms

DATA = os.path.join(os.path.dirname(importlib.util.find_spec("skimage").origin), "data")
NAMES = ["astronaut.png", "coffee.png", "chelsea.png", "motorcycle_left.png", "rocket.jpg", "hubble_deep_field.jpg"]
photos = {name.split(".")[0]: Image.open(os.path.join(DATA, name)).convert("RGB") for name in NAMES}
photo = photos["coffee"].resize((501, 333))
os.mkdir("pictures")


def save(name, picture, kind="JPEG", **options):
    picture.save(os.path.join("pictures", name), kind, **options)


for name, picture in photos.items():
    save(f"plain-{name}.jpg", picture, quality=90)
save("plain-444.JPG", photo, subsampling=0)
save("plain-422.JPEG", photo, subsampling=1)
save("plain-grey.jpg", photo.convert("L"))
save("plain-restarts.jpg", photo, restart_marker_rows=1)
save("plain-optimised.jpg", photo, optimize=True)
save("plain-tall.jpg", photo.resize((201, 907)))
save("plain-thumbnail.jpg", photo.resize((32, 32)), quality=95)
save("plain-wide.jpg", photo.resize((17000, 200)))
save("plain-名前 é.jpg", photo)
save("plain-50-megapixels.jpg", photo.resize((8660, 5774), Image.NEAREST))
save("plain-white.jpg", ImageOps.expand(photo, 400, "white"), optimize=True)
for orientation in range(1, 9):
    exif = Image.Exif()
    exif[0x112] = orientation
    exif.endian = "<>"[orientation % 2]
    save(f"plain-exif-{orientation}.jpg", photo, exif=exif)
save("turned.png", photo, "PNG", exif=exif)
save("progressive.jpg", photo, progressive=True)
save("rgb.jpg", photo, keep_rgb=True, subsampling=0)
inks = np.dstack([255 - np.asarray(photo), np.asarray(photo.convert("L"))[::-1] // 2])
save("cmyk.jpg", Image.frombytes("CMYK", photo.size, inks.tobytes()), quality=95)
save("one-pixel.jpg", photo.resize((1, 1)))
save("png.jpg", photo, "PNG")
save("palette.png", photo.quantize(), "PNG")
save("one-bit.png", photo.convert("1"), "PNG")
save("grey.png", photo.convert("L"), "PNG")
fading = photo.copy()
fading.putalpha(Image.linear_gradient("L").resize(photo.size))
save("alpha.png", fading, "PNG")
save("grey-alpha.png", fading.convert("LA"), "PNG")
save("16-bits.png", Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257), "PNG")
save("lossy.webp", photo, "WEBP")
save("picture.gif", photo, "GIF")
save("picture.tiff", photo, "TIFF")

WAYS = {
    "resized": transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224)]),
    "covered": transforms.Compose([transforms.Resize(97), transforms.CenterCrop(97)]),
}
for name in os.listdir("pictures"):
    picture = ImageOps.exif_transpose(Image.open(os.path.join("pictures", name)))
    if picture.mode.startswith("I"):  # Pillow would clip these levels, not scale them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGB")
    for way, transform in WAYS.items():
        np.asarray(transform(picture)).tofile(f"{name}.{way}")

flat = Image.frombytes("RGB", (16, 16), bytes((i // 3 + 85 * i) % 256 for i in range(768)))
flat.save("levels.png")
normalize = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
values = normalize(transforms.ToTensor()(flat))
values.numpy().tofile("levels.f32")
values.half().numpy().tofile("levels.f16")
values.bfloat16().view(torch.int16).numpy().tofile("levels.bf16")
np.asarray(flat.convert("L")).tofile("levels.grey")

torch.manual_seed(0)
boxes = [transforms.RandomResizedCrop.get_params(photo, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(4000)]
np.array(boxes, np.int32).tofile("boxes")
