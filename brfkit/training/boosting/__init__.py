"""The weighted samples on which learners and boosters work."""
