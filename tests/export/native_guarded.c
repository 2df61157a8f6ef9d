/* Calls model_detect as each job on stdin says, with a page that cannot be touched beside every
 * buffer. For each it writes the result and the boxes. See `Job` in native_tools.py. */

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "model.h"

enum { GUARD = 65536, NO_PIXELS = 1, NO_WORKSPACE = 2, NO_BOXES = 4 };

typedef struct {
    int32_t height, width, row_bytes, channels, capacity, nulls, at_end, pixel_bytes, spare_bytes;
    float threshold;
} job;

static uint8_t *guarded(size_t bytes, int at_end) {
    size_t whole = (bytes + GUARD - 1) / GUARD * GUARD;
    uint8_t *start = mmap(0, whole + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(start += GUARD, whole, PROT_READ | PROT_WRITE);
    memset(start, at_end ? 0xFF : 0x5A, whole);
    return start + (at_end ? whole - bytes : 0);
}

int main(void) {
    job own;
    while (fread(&own, sizeof own, 1, stdin)) {
        uint8_t *pixels = guarded(own.pixel_bytes, own.at_end);
        if (fread(pixels, 1, own.pixel_bytes, stdin) != (size_t)own.pixel_bytes) return 1;
        size_t lead = (uintptr_t)pixels % 4096;
        mprotect(pixels - lead, own.pixel_bytes + lead, PROT_READ);
        size_t least = model_workspace(own.height, own.width);
        size_t bytes = (int64_t)least + own.spare_bytes > 0 ? least + own.spare_bytes : 0;
        int32_t room = own.capacity > 0 ? own.capacity : 0;
        model_box *boxes = (model_box *)guarded(room * sizeof(model_box), own.at_end);
        uint8_t *workspace = guarded(bytes, own.at_end);
        int32_t count = model_detect(
            own.nulls & NO_PIXELS ? NULL : pixels, own.height, own.width, own.row_bytes,
            own.channels, own.threshold, own.nulls & NO_WORKSPACE ? NULL : workspace,
            bytes, own.nulls & NO_BOXES ? NULL : boxes, own.capacity);
        fwrite(&count, sizeof count, 1, stdout);
        fwrite(boxes, sizeof(model_box), count < 0 ? 0 : count < room ? count : room, stdout);
    }
    return 0;
}
