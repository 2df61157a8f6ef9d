"""Models, data sets and plugins, described as plain values that JSON can hold."""
