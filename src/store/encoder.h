// Turns rows into compressed chunks. Ids count up from the first free row of each table.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "model/recording.h"

namespace prof {

class Encoder {
 public:
  Encoder();
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder();

  void begin_rank(const RankHeader& header);
  ModuleId add(const Module& module);
  FileId add(const SourceFile& file);
  FunctionId add(const Function& function);
  FrameId add(const Frame& frame);
  StackId add(const Stack& stack);
  void add(const ThreadInfo& thread);
  /// `entries` are in order of stack.
  void add(const Slice& slice, std::span<const Entry> entries);
  void add(const GpuWork& work);
  void add_gpu_name(const std::string& name);
  void use_module(ModuleId module);
  void add_note(const std::string& note);
  void set_status(const RankStatus& status);

  /// The chunks for all that was added since the last call.
  std::string take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A whole file.
std::string encode_recording(const Recording& recording);

}  // namespace prof
