"""What any part of brfkit may need: arrays, boxes, files, threads and text."""
