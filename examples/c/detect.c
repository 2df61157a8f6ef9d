/* Prints what an exported model finds in a binary PGM or PPM image, which it reads from stdin. */

#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { MOST_BOXES = 1000 };

static int fail(const char *reason) {
    fprintf(stderr, "detect: %s\n", reason);
    return 1;
}

/* The next number in the image's header, after any comments, or 0. */
static int header_number(void) {
    int number = 0;
    while (scanf(" %9d", &number) == 0 && getchar() == '#') {
        if (scanf("%*[^\n]") == EOF) break;
    }
    return number;
}

int main(void) {
    int kind = getchar() == 'P' ? getchar() : 0;
    int channels = kind == '5' ? 1 : kind == '6' ? 3 : 0;
    int width = header_number();
    int height = header_number();
    if (!channels || header_number() != 255) return fail("expected an 8-bit binary PGM or PPM image");
    getchar();

    size_t workspace_bytes = model_workspace(height, width);
    if (!workspace_bytes) return fail("the image is empty or too large");
    size_t image_bytes = (size_t)height * width * channels;
    uint8_t *pixels = malloc(image_bytes);
    if (!pixels) return fail("out of memory");
    if (fread(pixels, 1, image_bytes, stdin) != image_bytes) return fail("the image is cut off");

    /* For video, keep one workspace for all the frames. */
    static model_box boxes[MOST_BOXES];
    int32_t count;
    do {
        void *workspace = malloc(workspace_bytes);
        if (!workspace) return fail("out of memory");
        count = model_detect(pixels, height, width, width * channels, channels, -1.0f,
                             workspace, workspace_bytes, boxes, MOST_BOXES);
        free(workspace);
        workspace_bytes *= 2;
    } while (count == MODEL_TOO_MANY_CANDIDATES);
    free(pixels);
    if (count < 0) return fail("the detector refused the image");

    for (int index = 0; index < count && index < MOST_BOXES; index++) {
        const model_box *box = &boxes[index];
        printf("%.3f %.3f %.3f %.3f %.3f %s\n", box->x1, box->y1, box->x2, box->y2, box->score,
               model_labels[box->label]);
    }
    if (count > MOST_BOXES) fprintf(stderr, "detect: these are the best of %d\n", (int)count);
    return 0;
}
