#include "sgdphase/store/resume.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iterator>
#include <sstream>

#include "sgdphase/config/text.hpp"
#include "sgdphase/store/changes.hpp"
#include "sgdphase/store/product_file.hpp"
#include "sgdphase/store/result_file.hpp"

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
  const auto sets = joined({instruction_sets.begin(), instruction_sets.end()}, " ");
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
  ResumeState stored = ResumeState::nothing(grid);

  void balls(const ResumeState& intact, ResultFile& to) {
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

/// A result file that a sweep can go on from.
struct OldResult {
  hdf5::File file;
  Changes changes;
  ResultFile results;
  ResultFile::Contents contents;
};

OldResult open_old_result(const std::filesystem::path& path, const Grid& grid) {
  constexpr auto remedy = "Choose another --output, or start afresh with --overwrite";
  try {
    auto file = open_product(path, "sweep");
    Changes changes = compare_sweeps(file, grid);
    if (!changes.conflicts.empty()) {
      throw InputError(fmt::format("{} holds results of another sweep: {}", path.string(),
                                   joined(changes.conflicts, "; ")));
    }
    ResultFile results(file, grid.spec().paths);
    auto contents = results.verify();
    return {std::move(file), std::move(changes), std::move(results), std::move(contents)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}. {}", error.what(), remedy));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is damaged ({}). {}", path.string(), error.what(), remedy));
  }
}

}  // namespace

ResumeState prepare_result(const std::filesystem::path& path, const Grid& grid,
                           std::set<std::string> instruction_sets, bool overwrite) {
  if (exists(path) && access(path.c_str(), W_OK) != 0) refuse_unwritable(path, "it is read-only");
  if (overwrite || !is_regular_file(path) || is_empty(path)) {
    create_result(path, grid, instruction_sets, [](ResultFile& /*blank*/) {});
    return ResumeState::nothing(grid);
  }

  OldResult old = open_old_result(path, grid);
  ResumeState& intact = old.contents.intact;
  std::istringstream listed(old.file.text("instruction_sets"));
  const std::set<std::string> used(std::istream_iterator<std::string>(listed), {});
  const Count done = std::ranges::count(intact.done, true);
  const bool new_set = done < grid.ensembles() && !std::ranges::includes(used, instruction_sets);
  if (!old.changes.grown && old.contents.damaged == 0 && !new_set) return std::move(intact);

  instruction_sets.insert(used.begin(), used.end());
  CarryOver carry{grid, old.changes, old.results};
  create_result(path, grid, instruction_sets, [&](ResultFile& results) {
    carry.balls(intact, results);
    carry.ensembles(results);
    // A mistyped paths.count must not put finished results out of reach. An older backup stays.
    if (std::error_code ignored; std::ranges::count(carry.stored.done, true) < done) {
      create_hard_link(output_target(path), backup_path(path), ignored);
    }
  });
  return std::move(carry.stored);
}

std::filesystem::path backup_path(const std::filesystem::path& path) {
  return output_target(path) += ".before-extension";
}

}  // namespace sgdphase
