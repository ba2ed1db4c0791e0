#include <catch2/catch.hpp>

#include "source/loops.h"
#include "source/remark_formats.h"

namespace prof {
namespace {

std::string listing(const std::vector<Remark>& remarks) {
  std::string text;
  for (const Remark& remark : remarks)
    text += fmt::format("{}|{}|{}|{}\n", remark.file, remark.routine, remark.line, remark.text);
  return text;
}

}  // namespace

TEST_CASE("Fortran loops") {
  CHECK(fortran_loops({"!$omp parallel do", "outer: DO j = 1, n", "  do while (x > 0) ! end do",
                       "    done = 1", "  EndDo", "end do outer", "      do 10 i = 1, n",
                       "      do 10 j = 1, n", "c     do not vectorise", "   10 continue",
                       "do i = 1, 2; a(i) = 0; end do"}) ==
        std::vector<Loop>{{3, 5}, {1, 6}, {8, 10}, {7, 10}, {11, 11}});
}

TEST_CASE("C loops") {
  CHECK(c_loops({"void f() {", "#pragma omp simd", "for (int i = 0; i < 1'000; ++i) {",
                 "  puts(\"} for\"); /* while (", "  } */", "  while (x)", "    if (y) a();",
                 "    else b('}');", "}", "}"}) == std::vector<Loop>{{6, 8}, {2, 9}});
}

TEST_CASE("a real build log reads as a clean one") {
  const std::string clean = "a.f90:12:7: optimized: loop vectorized using 16 byte vectors\n";
  const std::string real =
      "make[1]: Entering directory '/b'\r\n[ 5%] Building\r\n\r\n"
      "[1/2] x\r\x1b[01m\x1b[Ka.f90:12:7:\x1b[m\x1b[K \x1b[32moptimized: \x1b[mloop vectorized "
      "using 16 byte vectors\r\n"
      "a.f90:3:1: warning: unused loop variable\r\n";
  CHECK(listing(parse_build_log(clean)) == "a.f90||12|loop vectorized using 16 byte vectors\n");
  CHECK(listing(parse_build_log(real)) == listing(parse_build_log(clean)));
}

TEST_CASE("NVHPC's -Minfo") {
  CHECK(
      listing(parse_build_log("nvfortran -fast -Minfo -c swim.f\r\ncalc1:\r\n    160, Loop not "
                              "vectorized: data dependency\r\n"
                              "make[2]: Leaving directory '/b'\r\n         Loop unrolled 2 "
                              "times\r\n    171, FMA (fused multiply-add) instruction(s) used\r\n"
                              "calc2:\r\n    198, Generated vector simd code for the loop\r\n")) ==
      "|calc1|160|Loop not vectorized: data dependency\n|calc1|160|Loop unrolled 2 "
      "times\n|calc2|198|Generated vector simd code for the loop\n");
}

TEST_CASE("wrong records are refused") {
  CHECK(!parse_gcc_record("{\"a\": 1}"));
  CHECK(!parse_gcc_record("[{}, [], [{\"kind\": \"success\", \"location\": 3}]]"));
  CHECK(!parse_clang_record("name: ci\non: push\n"));
  CHECK(!parse_clang_record(std::string(100'000, '[')));
}

}  // namespace prof
