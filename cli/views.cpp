#include "views.h"

#include "analysis/balance.h"
#include "analysis/flat.h"
#include "analysis/gpu.h"
#include "analysis/lines.h"
#include "analysis/totals.h"
#include "analysis/trees.h"
#include "model/shape.h"
#include "output/csv.h"
#include "output/folded.h"
#include "output/html.h"
#include "output/json.h"
#include "output/pprof.h"
#include "output/trace.h"

namespace prof::cli {
namespace {

std::vector<Table> first_screen(const Request& request, const Profile& profile) {
  const bool gpu = has_gpu_work(profile);
  std::vector<Table> tables{flat_view(profile, request.limits(gpu ? 6 : 10)),
                            hottest_path(profile, 7)};
  Table mpi = mpi_view(profile, {1, 3});
  if (mpi.rows.size() > 1 || (mpi.rows.size() == 1 && mpi.rows[0].cells[3] != Cell()))
    tables.push_back(std::move(mpi));
  if (gpu) tables.push_back(gpu_kernels(profile, request.limits(5), false));
  return tables;
}

std::vector<Table> tables_of(const Request& request, const Profile& profile, Sources& sources) {
  const std::string& view = request.view;
  const TreeOptions tree{request.threshold.value_or(request.for_people() ? 0.5 : 0),
                         request.call_sites};
  if (view.empty() && request.format == "text") return first_screen(request, profile);
  if (view == "top-down") return {top_down_view(profile, tree)};
  if (view == "bottom-up") return {bottom_up_view(profile, tree)};
  if (view == "lines") return {lines_view(profile, request.limits(15), sources, request.remarks)};
  if (view == "ranks") return ranks_view(profile, request.limits(9));
  if (view == "threads") return threads_view(profile, request.limits(9));
  if (view == "mpi") return {mpi_view(profile, request.limits(30))};
  if (view == "gpu") return gpu_view(profile, request.limits(20));
  if (view == "launches") return {launches_view(profile, request.limits(50))};
  return {flat_view(profile, request.limits(50))};
}

std::vector<Table> page_tables(const Request& request, const Profile& profile) {
  const Limits limits = request.limits(41);
  std::vector<Table> tables{mpi_view(profile, limits)};
  const auto add = [&](const std::vector<Table>& more) {
    tables.insert(tables.end(), more.begin(), more.end());
  };
  if (profile.ranks.size() > 1 || request.view == "ranks") add(ranks_view(profile, limits));
  if (request.view == "threads") add(threads_view(profile, limits));
  if (has_gpu_work(profile)) add(gpu_view(profile, limits));
  if (!profile.ranks.front().status.calls.empty()) {
    add({flat_view(profile, limits)});
    tables.back().title = "Counted calls";
  }
  return tables;
}

}  // namespace

Limits Request::limits(size_t rows_for_people) const {
  const bool trimmed = for_people() && !threshold && !limit;
  return {threshold.value_or(trimmed ? 0.05 : 0),
          limit.value_or(trimmed ? rows_for_people : Limits().rows)};
}

void write_tables(std::ostream& out, const Request& request, const Summary& summary,
                  const std::vector<Table>& tables) {
  if (request.format == "json")
    return write_json(out, summary_fields(summary), tables, summary.is_time);
  if (request.format == "csv") return write_csv(out, tables, summary.is_time);
  TextStyle style = request.style;
  style.is_time = summary.is_time;
  write_text(out, summary, style);
  for (const Table& table : tables) write_text(out, table, style);
}

void write_report(std::ostream& out, Request& request, Profile profile, Summary summary) {
  Sources sources(request.source_dirs);
  for (std::string& note : request.remarks.bind(profile)) summary.notes.push_back(std::move(note));
  const std::string& format = request.format;
  if (format == "text" || format == "json" || format == "csv")
    return write_tables(out, request, summary, tables_of(request, profile, sources));

  const std::vector<Table> tables =
      format == "html" ? page_tables(request, profile) : std::vector<Table>();
  if (request.view == "gpu" && (format == "folded" || format == "pprof"))
    profile = weigh_by_gpu(profile);
  if (request.threshold)
    prune(profile, static_cast<Weight>(*request.threshold / 100 *
                                       static_cast<double>(total_weight(profile))));
  if (format == "folded") return write_folded(out, profile);
  if (format == "pprof") return write_pprof(out, profile);
  if (format == "trace") return write_trace(out, profile);
  write_html(out, std::move(profile), summary, tables, sources, request.remarks);
}

}  // namespace prof::cli
