#include "spin.h"

static WHOLE void twin(long turns){SPIN(turns + 1)}

WHOLE void other_file(long turns) {
  twin(turns);
  KEEP_FRAME();
}
