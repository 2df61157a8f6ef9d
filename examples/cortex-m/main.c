/* Runs an exported model on each frame of a 160 x 120 grey camera, with no heap and no C library. */

#include "board.h"
#include "model.h"

enum { WIDTH = 160, HEIGHT = 120, MOST_BOXES = 32 };

#ifndef WORKSPACE_BYTES
#define WORKSPACE_BYTES (192 * 1024)
#endif

static uint8_t frame[HEIGHT * WIDTH];
static uint8_t workspace[WORKSPACE_BYTES];
static model_box boxes[MOST_BOXES];

/* Writes a whole number of units, with this many digits after the point, and a space. */
static void write_number(int32_t units, int decimals) {
    char text[16] = {0}, *start = &text[14];
    uint32_t rest = units < 0 ? 0u - (uint32_t)units : (uint32_t)units;
    *start = ' ';
    for (int digit = 0; rest || digit <= decimals; digit++, rest /= 10) {
        if (digit && digit == decimals) *--start = '.';
        *--start = (char)('0' + rest % 10);
    }
    if (units < 0) *--start = '-';
    board_write(start);
}

int main(void) {
    size_t needed = model_workspace(HEIGHT, WIDTH);
    board_write("workspace ");
    write_number((int32_t)needed, 0);
    if (needed > sizeof workspace) {
        board_write("bytes: set WORKSPACE_BYTES to at least that\n");
        return 1;
    }
    board_write("bytes\n");

    for (int number = 0; board_capture(frame, sizeof frame); number++) {
        int32_t count = model_detect(frame, HEIGHT, WIDTH, WIDTH, 1, -1.0f,
                                     workspace, sizeof workspace, boxes, MOST_BOXES);
        board_write("frame ");
        write_number(number, 0);
        board_write(count < 0 ? "error " : "found ");
        write_number(count, 0);
        board_write("\n");
        for (int index = 0; index < count && index < MOST_BOXES; index++) {
            const model_box *box = &boxes[index];
            const float figures[] = {box->x1, box->y1, box->x2, box->y2, box->score};
            for (int figure = 0; figure < 5; figure++) {
                write_number((int32_t)(1000 * figures[figure]), 3);
            }
            board_write(model_labels[box->label]);
            board_write("\n");
        }
    }
    return 0;
}
