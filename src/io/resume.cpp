#include "sgdphase/io/resume.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <sstream>

#include "sgdphase/io/changes.hpp"
#include "sgdphase/io/product_file.hpp"
#include "sgdphase/io/result_file.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

void create_result(const std::filesystem::path& path, const Grid& grid,
                   const std::set<std::string>& instruction_sets,
                   const std::function<void(ResultFile&)>& fill) {
  const Count needed = ResultFile::bytes_needed(grid, grid.spec().paths);
  const auto available = space(output_target(path).parent_path()).available;
  if (needed > available) {
    throw InputError(fmt::format("--output: {} needs {:.1f} MB, but its disk has {:.1f} MB free",
                                 path.string(), needed / 1e6, available / 1e6));
  }
  const auto sets = fmt::to_string(fmt::join(instruction_sets, " "));
  create_product(path, {"sweep", grid.spec(), sets}, [&](hdf5::File& file) {
    ResultFile::lay_out(file, grid);
    ResultFile results(file, grid.spec().paths);
    fill(results);
  });
}

/// Moves the work in an old file to its place in a new one. Fields are derived again, since
/// `violation` depends on the number of cells.
struct CarryOver {
  const Grid& grid;
  const Changes& changes;
  const ResultFile& from;
  Stored stored = Stored::nothing(grid);

  void balls(const Stored& intact, ResultFile& to) {
    for_each_batch(grid.balls(), sizeof(Enclosure), [&](Count first, Count count) {
      BallRecords records(grid, first);
      for (Count ball = first; ball < first + count; ++ball) {
        const Count site = changes.old_site[ball / grid.radii];
        const Count radius = changes.old_radius[ball % grid.radii];
        auto& known = stored.balls[ball];
        if (site >= 0 && radius >= 0) known = intact.balls[site * from.size().radii + radius];
        known ? records.append(grid, *known) : records.append_missing();
      }
      to.write(records);
    });
  }

  void ensembles(ResultFile& to) {
    for_each_batch(grid.ensembles(), numbers_per_ensemble(grid), [&](Count first, Count count) {
      EnsembleRecords records(grid, first);
      for (Count ensemble = first; ensemble < first + count; ++ensemble) {
        const Tally tally = old_tally(ensemble);
        const auto balls = known_balls(ensemble / grid.etas);
        const bool done =
            balls.size() == grid.radii && grid.wanted(ensemble, tally) == tally.totals.paths;
        done ? records.append(grid, tally, balls) : records.append_unfinished(grid, tally);
        stored.done[ensemble] = done;
      }
      to.write(records);
    });
  }

  /// Old paths were not watched at new radii, so they count for nothing then.
  Tally old_tally(Count ensemble) const {
    const Count site = changes.old_site[ensemble / grid.etas];
    const Count eta = changes.old_eta[ensemble % grid.etas];
    if (site < 0 || eta < 0 || grid.radii != from.size().radii) return grid.no_paths();
    return grid.tally(from.read_tallies(site * from.size().etas + eta, 1));
  }

  std::vector<Enclosure> known_balls(Count site) const {
    std::vector<Enclosure> balls;
    for (const auto& ball : std::span(stored.balls).subspan(site * grid.radii, grid.radii)) {
      if (ball) balls.push_back(*ball);
    }
    return balls;
  }
};

hdf5::File open_to_resume(const std::filesystem::path& path) try {
  return open_product(path, "sweep");
} catch (const InputError& error) {
  throw InputError(
      fmt::format("{}. Choose another --output, or replace it with --overwrite", error.what()));
}

}  // namespace

Stored prepare_result(const std::filesystem::path& path, const Grid& grid,
                      std::set<std::string> instruction_sets, bool overwrite) {
  if (exists(path) && access(path.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("--output: {} is read-only", path.string()));
  }
  if (overwrite || !is_regular_file(path) || is_empty(path)) {
    create_result(path, grid, instruction_sets, [](ResultFile& /*blank*/) {});
    return Stored::nothing(grid);
  }

  const auto file = open_to_resume(path);
  const Changes changes = compare_sweeps(file, grid);
  if (!changes.conflicts.empty()) {
    throw InputError(fmt::format(
        "{} holds results of another sweep: {}. Choose another --output, or start afresh with "
        "--overwrite",
        path.string(), fmt::join(changes.conflicts, "; ")));
  }
  const ResultFile old_results(file, grid.spec().paths);
  auto [intact, damaged] = old_results.verify();

  std::istringstream listed(file.text("instruction_sets"));
  const std::set<std::string> used(std::istream_iterator<std::string>(listed), {});
  const bool finished = std::ranges::count(intact.done, false) == 0;
  const bool new_set = !finished && !std::ranges::includes(used, instruction_sets);
  if (!changes.grown && damaged == 0 && !new_set) return std::move(intact);

  instruction_sets.insert(used.begin(), used.end());
  CarryOver carry{grid, changes, old_results};
  create_result(path, grid, instruction_sets, [&, &intact = intact](ResultFile& results) {
    carry.balls(intact, results);
    carry.ensembles(results);
  });
  return std::move(carry.stored);
}

}  // namespace sgdphase
