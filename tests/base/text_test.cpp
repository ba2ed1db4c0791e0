#include "base/text.h"

#include <catch2/catch.hpp>

#include "base/cursor.h"
#include "base/packets.h"

namespace prof {

TEST_CASE("durations are read as users type them") {
  CHECK(*parse_duration("125000", 1) == 125'000);
  CHECK(*parse_duration(" 1.5 MS ", 1) == 1'500'000);
  CHECK(*parse_duration("125\u00b5s", 1) == 125'000);
  CHECK(*parse_duration("10m", 1) == 600 * second);
  CHECK(*parse_duration("2", second) == 2 * second);
  for (const char* bad : {"", "abc", "-1", "1x", "nan", "inf", "1e30s", "1,5ms"})
    CHECK(!parse_duration(bad, 1));
}

TEST_CASE("number sets") {
  const auto set = NumberSet::parse(" 0, 8 - 10\n");
  REQUIRE(set);
  CHECK(set->members() == std::vector{0, 8, 9, 10});
  CHECK(format_ranges(set->members()) == "0,8-10");
  for (const char* bad : {"", "a", "3-1", "-1", "1,,2", "99999999999"})
    CHECK(!NumberSet::parse(bad));
}

TEST_CASE("text from a program cannot drive a terminal") {
  CHECK(printable("a\x1b[2J\n") == "a\\x1b[2J\\x0a");
  CHECK(printable("\u8a08\u7b97") == "\u8a08\u7b97");
  CHECK(printable("\xff\xc2\x9b\xe4") == "\\xff\\xc2\\x9b\\xe4");
  CHECK(shell_words({"a", "", "b c", "it's"}) == "a '' 'b c' 'it'\\''s'");
}

TEST_CASE("a cursor never reads past its bytes") {
  Cursor cursor("abc");
  CHECK(cursor.read<uint16_t>() != 0);
  CHECK(cursor.read<uint16_t>() == 0);
  CHECK(!cursor.ok());
  CHECK(Cursor("no terminator").c_string().empty());
}

TEST_CASE("packets outlive a sender that left ours unread") {
  auto ends = PacketSocket::pair();
  REQUIRE(ends);
  CHECK(!ends->first.receive(0));
  ends->first.send({"unread"}, 0);
  ends->second.send({"last ", "words"}, 0);
  ends->second.close();
  CHECK(ends->first.receive(0) == "last words");
  CHECK(ends->first.receive(0) == "");
}

}  // namespace prof
