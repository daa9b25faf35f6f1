"""Makes JPEGs with ImageNet's sizes from scikit-image's photographs: make_pictures.py FOLDER COUNT.

FOLDER gets `classes/`, with a folder for each class, and `shards/`, with the same pictures as WebDataset shards.
"""

import io
import multiprocessing
import os
import random
import sys
import tarfile

import skimage
from PIL import Image

PHOTOGRAPHS = [
    "astronaut.png",
    "chelsea.png",
    "coffee.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "motorcycle_left.png",
    "motorcycle_right.png",
    "rocket.jpg",
]
# Half of the pictures have ImageNet's commonest size, and a quarter stand upright.
SIZES = [(500, 375)] * 8 + [(500, 333), (375, 500)] * 2 + [(640, 480), (500, 500), (333, 500), (400, 600)]
CLASSES = 16
SHARD_PICTURES = 128
# With these qualities, and the colour of half of the pictures subsampled, the mean is ImageNet's 107 kB or so.
QUALITIES = [96, 96, 97]


def picture(photographs, index):
    draw = random.Random(index)
    photograph = draw.choice(photographs)
    width, height = draw.choice(SIZES)
    scale = min(photograph.width / width, photograph.height / height) * draw.uniform(0.8, 1)
    left = draw.uniform(0, photograph.width - width * scale)
    top = draw.uniform(0, photograph.height - height * scale)
    box = (left, top, left + width * scale, top + height * scale)
    encoded = io.BytesIO()
    photograph.resize((width, height), Image.BICUBIC, box).save(
        encoded, "JPEG", quality=draw.choice(QUALITIES), subsampling=draw.choice(["4:2:0", "4:4:4"])
    )
    return encoded.getvalue()


def make_shard(folder, number, count):
    photographs = [Image.open(os.path.join(skimage.data_dir, name)).convert("RGB") for name in PHOTOGRAPHS]
    with tarfile.open(f"{folder}/shards/{number:05}.tar", "w") as shard:
        for index in range(number * SHARD_PICTURES, min((number + 1) * SHARD_PICTURES, count)):
            jpeg, label = picture(photographs, index), index % CLASSES
            os.makedirs(f"{folder}/classes/{label:02}", exist_ok=True)
            with open(f"{folder}/classes/{label:02}/{index:07}.jpg", "wb") as file:
                file.write(jpeg)
            for extension, content in [("cls", str(label).encode()), ("jpg", jpeg)]:
                member = tarfile.TarInfo(f"{index:07}.{extension}")
                member.size = len(content)
                shard.addfile(member, io.BytesIO(content))


if __name__ == "__main__":
    folder, count = sys.argv[1], int(sys.argv[2])
    os.makedirs(f"{folder}/shards")
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.starmap(make_shard, [(folder, number, count) for number in range(-(-count // SHARD_PICTURES))], 1)
