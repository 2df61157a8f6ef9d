"""Export as a native library or WebAssembly: brfkit's own pipeline, compiled for a target."""
