// many_stacks SECONDS: nearly every sample has a stack of its own.
#include "../tests/live/workloads/spin.h"

void left(unsigned path, int depth);
void right(unsigned path, int depth);

#define BRANCH(name)                                   \
  WHOLE void name(unsigned path, int depth) {          \
    if (depth == 0)                                    \
      SPIN(3000)                                       \
    else                                               \
      (path & 1 ? left : right)(path >> 1, depth - 1); \
    KEEP_FRAME();                                      \
  }

BRANCH(left)
BRANCH(right)

int main(int argc, char** argv) {
  unsigned path = 1;
  FOR_SECONDS(argument(argc, argv, 1, 1)) left(path = path * 1664525 + 1013904223, 30);
  return 0;
}
