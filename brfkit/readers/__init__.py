"""Built-in readers, one for each format of labels."""

from brfkit.readers.coco import Coco
from brfkit.readers.createml import CreateMl, CreateMlPerImage
from brfkit.readers.csv import Csv
from brfkit.readers.cvat import Cvat
from brfkit.readers.dota import Dota
from brfkit.readers.edge_impulse import EdgeImpulse
from brfkit.readers.imglab import Imglab
from brfkit.readers.keras_yolo import KerasYolo
from brfkit.readers.label_studio import LabelStudio
from brfkit.readers.labelme import LabelMe
from brfkit.readers.opencv import OpenCv
from brfkit.readers.via import Via
from brfkit.readers.voc import Voc
from brfkit.readers.yolo import Yolo

READERS = (
    Coco,
    Voc,
    Yolo,
    Imglab,
    OpenCv,
    Csv,
    LabelMe,
    Cvat,
    Dota,
    LabelStudio,
    EdgeImpulse,
    CreateMl,
    CreateMlPerImage,
    Via,
    KerasYolo,
)
