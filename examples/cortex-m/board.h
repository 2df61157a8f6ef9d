/* What the program needs of a board. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fills `frame` from the camera. False if there are no more frames. */
bool board_capture(uint8_t *frame, size_t bytes);

void board_write(const char *text);
