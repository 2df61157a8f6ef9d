"""Built-in readers, one for each format of labels."""

from brfkit.readers.coco import Coco
from brfkit.readers.voc import Voc

READERS = (Coco, Voc)
