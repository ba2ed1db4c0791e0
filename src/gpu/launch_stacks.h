// The call stack of a launch, at the cost of a few loads.
//
// An unwind is a pure function of the stack pointer and the memory that it reads. The recorder
// unwinds each new stack once and tells us those reads. Making the same reads again, and finding
// the same values, proves that the stack is the same.
#pragma once

#include "gpu/recorder_link.h"

namespace prof::gpu {

/// The recorder's number for the caller's stack, or 0.
uint32_t current_stack(RecorderLink& link);

}  // namespace prof::gpu
