// Names the functions of a recording, and joins those that are one routine.
#pragma once

#include "model/shape.h"

namespace prof {

struct FunctionTraits {
  RoutineId routine = 0;
  bool openmp = false;  // in the OpenMP runtime
  bool openmp_wait = false;
  bool libc = false;
  bool loader = false;
  bool mpi = false;
  bool outlined = false;
  bool focused = false;
  bool ignored = false;
};

/// Fills `routines`, markers first, and returns the traits of each function. Those of the markers
/// follow, in order of routine id.
std::vector<FunctionTraits> name_routines(const Tables& tables, const Shape& shape,
                                          std::vector<Routine>& routines);

}  // namespace prof
