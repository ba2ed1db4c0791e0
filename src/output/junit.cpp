#include "output/junit.h"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>

#include "base/result.h"
#include "output/cells.h"

namespace prof {

void write_junit(std::ostream& out, const Comparison& comparison) {
  namespace pt = boost::property_tree;
  pt::ptree document;
  pt::ptree& suite = document.add_child("testsuites.testsuite", {});
  suite.put("<xmlattr>.name", "prof-diff");
  size_t tests = 0;
  size_t failures = 0;
  for (const Change& change : comparison.changes) {
    if (!change.tested) continue;
    ++tests;
    pt::ptree& test = suite.add_child("testcase", {});
    test.put("<xmlattr>.classname", "prof-diff");
    test.put("<xmlattr>.name", change.name);
    if (change.verdict != Change::Verdict::regression) continue;
    ++failures;
    const auto show = [&](double value) {
      return format_cell(value,
                         {.kind = change.is_time ? Column::Kind::time : Column::Kind::weight},
                         comparison.is_time);
    };
    test.put("failure", change.path + "\n" + change.lines);
    test.put("failure.<xmlattr>.message",
             fmt::format("grew by {} ({} to {}), {:.1f}% of the total",
                         show(change.estimate.change), show(change.estimate.low()),
                         show(change.estimate.high()), change.percent_of_total));
  }
  suite.put("<xmlattr>.tests", tests);
  suite.put("<xmlattr>.failures", failures);
  std::string details;
  for (const auto& [label, text] : comparison.lines)
    details += fmt::format("{}: {}\n", label, text);
  suite.put("system-out", details);
  pt::write_xml(out, document, pt::xml_writer_make_settings<std::string>(' ', 2));
}

}  // namespace prof
