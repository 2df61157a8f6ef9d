"""Built-in readers, one for each format of labels."""

from brfkit.readers.coco import Coco
from brfkit.readers.csv import Csv
from brfkit.readers.cvat import Cvat
from brfkit.readers.imglab import Imglab
from brfkit.readers.labelme import LabelMe
from brfkit.readers.opencv import OpenCv
from brfkit.readers.voc import Voc
from brfkit.readers.yolo import Yolo

READERS = (Coco, Voc, Yolo, Imglab, OpenCv, Csv, LabelMe, Cvat)
