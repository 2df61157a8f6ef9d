"""What tables call each figure."""

HEADINGS = {
    "objects": "Objects",
    "ap": "AP",
    "coco_ap50": "COCO .5",
    "coco_ap": "COCO .5:.95",
    "equal_error_recall": "EER recall",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "best_f1": "Best F1",
    "false_positives_per_image": "FP/image",
    "rotated_ap": "Rotated AP",
    "angle_error": "Angle error, °",
    "train_seconds": "Training, s",
    "scan_ms": "Scan, ms an image",
    "lookups_per_window": "Look-ups a window",
    "model_bytes": "Model, kB",
}
