#include "sampler/records.h"

#include <linux/perf_event.h>

#include <algorithm>

#include "base/cursor.h"

namespace prof {
namespace {

using Kind = Record::Kind;

/// The start of a sample, and the end of every other record.
struct Identity {
  pid_t pid;
  pid_t tid;
  Nanos time;
  uint64_t event_id;
};

Identity identity_of(std::string_view bytes) {
  Cursor cursor(bytes);
  if (cursor.read<perf_event_header>().type != PERF_RECORD_SAMPLE) {
    cursor.skip(cursor.left() - sizeof(Identity));
  }
  return cursor.read<Identity>();
}

Kind parse_sample(Cursor& body, uint16_t misc, Record& record) {
  body.skip(sizeof(Identity));
  record.in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  const auto abi = body.read<uint64_t>();
  record.has_registers = abi == PERF_SAMPLE_REGS_ABI_64;
  if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
    for (const unsigned number : arch::sampled_order) {
      record.registers[number] = body.read<uint64_t>();
    }
  }
  record.copy_bytes = body.read<uint64_t>();
  record.stack = body.take(record.copy_bytes);
  if (record.copy_bytes != 0) record.stack = record.stack.substr(0, body.read<uint64_t>());
  return Kind::sample;
}

Kind parse_mapping(Cursor& body, uint16_t misc, CodeMapping& mapping) {
  mapping = {};
  mapping.start = body.skip(8).read<uint64_t>();
  mapping.size = body.read<uint64_t>();
  mapping.offset = body.read<uint64_t>();
  Cursor file(body.take(24));
  if ((misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
    const size_t size = file.read<uint8_t>();
    mapping.build_id = file.skip(3).take(std::min<size_t>(size, 20));
  } else {
    mapping.inode = file.skip(8).read<uint64_t>();
  }
  mapping.path = body.skip(8).c_string();
  return Kind::mapping;
}

Kind parse_body(const perf_event_header& header, Cursor& body, Record& record) {
  switch (header.type) {
    case PERF_RECORD_SAMPLE: return parse_sample(body, header.misc, record);
    case PERF_RECORD_MMAP2: return parse_mapping(body, header.misc, record.mapping);
    case PERF_RECORD_COMM:
      record.pid = body.read<pid_t>();
      record.tid = body.read<pid_t>();
      record.name = body.c_string();
      return (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0 ? Kind::exec : Kind::name;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      record.pid = body.read<pid_t>();
      record.parent_pid = body.read<pid_t>();
      record.tid = body.read<pid_t>();
      record.parent_tid = body.read<pid_t>();
      return header.type == PERF_RECORD_FORK ? Kind::fork : Kind::exit;
    case PERF_RECORD_SWITCH:
      if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) return Kind::switch_in;
      return (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? Kind::preempted
                                                                      : Kind::blocked;
    case PERF_RECORD_LOST: record.lost = body.skip(8).read<uint64_t>(); return Kind::lost;
    case PERF_RECORD_THROTTLE: return Kind::throttled;
    default: return Kind::other;
  }
}

}  // namespace

void parse_record(std::string_view bytes, Record& record) {
  const Identity identity = identity_of(bytes);
  record.pid = identity.pid;
  record.tid = identity.tid;
  record.time = identity.time;
  record.event_id = identity.event_id;
  Cursor cursor(bytes);
  const auto header = cursor.read<perf_event_header>();
  const Kind kind = parse_body(header, cursor, record);
  record.kind = cursor.ok() && bytes.size() >= sizeof header + sizeof identity ? kind : Kind::other;
}

Nanos record_time(std::string_view bytes) { return identity_of(bytes).time; }

}  // namespace prof
