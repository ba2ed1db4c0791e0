// Every parser of names, logs, sources and gmon files.
#include "base/text.h"
#include "gmon/gmon.h"
#include "model/kernel_names.h"
#include "model/names.h"
#include "model/runtimes.h"
#include "output/cells.h"
#include "source/loops.h"
#include "source/remark_formats.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace prof;
  const std::string_view input(data, size);
  decode_kernel_name(input);
  mpi_call_name(input, true);
  shorten(printable(source_name(input, true)), size % 40);
  const auto views = split(input, '\n');
  const std::vector<std::string> lines(views.begin(), views.end());
  fortran_loops(lines);
  c_loops(lines);
  parse_build_log(input);
  (void)parse_gcc_record(input);
  (void)parse_clang_record(input);
  (void)parse_gmon(input);
  (void)parse_duration(input, 1);
  (void)NumberSet::parse(input);
  return 0;
}
