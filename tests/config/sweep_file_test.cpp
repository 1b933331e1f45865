#include "sgdphase/config/sweep_file.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <fstream>

#include "refusal.hpp"
#include "sgdphase/config/command_line.hpp"

namespace sgdphase {
namespace {

const std::string least_sweep = "[grid]\neta = 0.1\nr = 1\nN = 2\ngamma = 0.5\ndepth = 2\n";

/// A temporary folder with a table and weights, whose name needs quotes in a sweep file.
struct SweepFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("sweep #" + std::to_string(getpid()));

  SweepFolder() {
    std::filesystem::create_directory(path);
    std::ofstream(path / "table.csv") << "a,b,y\n1,0,2\n0,1,3\n1,1,5\n";
    std::ofstream(path / "weights.txt") << "1 2\n3\n";
  }
  ~SweepFolder() { std::filesystem::remove_all(path); }

  Spec read(const std::string& text, const std::vector<std::string>& arguments = {}) const {
    std::ofstream(path / "s.ini") << text;
    const auto options = sweep_options();
    return read_sweep(path / "s.ini", parse_arguments(arguments, options, {}));
  }
};

}  // namespace

TEST_CASE_FIXTURE(SweepFolder, "the keys' defaults are those of the settings") {
  const Spec spec = read(least_sweep);
  const PathSettings paths;
  const ModelSettings model;
  const auto of_paths = [](const PathSettings& p) {
    return std::tie(p.count, p.seed, p.dynamics, p.scheme, p.step, p.budget, p.tolerance,
                    p.stop_on_exit, p.check, p.rare, p.precision);
  };
  const auto of_model = [](const ModelSettings& m) {
    return std::tie(m.kind, m.width, m.init, m.spread, m.seed);
  };
  CHECK(of_paths(spec.paths) == of_paths(paths));
  CHECK(of_model(spec.model) == of_model(model));
  CHECK(spec.data.spectrum == std::vector<double>(4, 1));
  CHECK(spec.data.beta == std::vector<double>(4, 0.5));
}

TEST_CASE_FIXTURE(SweepFolder, "each choice reaches its setting") {
  const Spec spec = read(least_sweep +
                         "r_unit = gamma\neta_unit = sharpness\n[model]\ninit = gaussian\n[data]\n"
                         "law = rademacher\n[paths]\ndynamics = sgd\nscheme = euler\nrare = yes\n");
  CHECK(spec.grid.r_unit == RadiusUnit::gamma);
  CHECK(spec.grid.eta_unit == EtaUnit::sharpness);
  CHECK(spec.model.init == Init::gaussian);
  CHECK(spec.data.law == Law::rademacher);
  CHECK(spec.paths.dynamics == Dynamics::sgd);
  CHECK(spec.paths.scheme == Scheme::euler);
  CHECK(spec.paths.rare);
}

TEST_CASE_FIXTURE(SweepFolder, "a sweep means the same however it was typed") {
  const Spec typed = read(
      "\xEF\xBB\xBF; a comment\r\ngrid.r = '1' # radius\r\n[ GRID ] ; axes\r\n"
      "Eta\u00A0= \"1e-1\"\t; step\r\nn=2.0\rgamma = .5, 0.50\n  depth = 2..2\n"
      "[Data]\nLaw = SPHERE\nspectrum = 1, 1, 1, 1\n[paths]\ncount = 1e3\nrare = No");
  CHECK(typed.resolved == read(least_sweep).resolved);
}

TEST_CASE_FIXTURE(SweepFolder, "options override the file") {
  const std::string text = least_sweep + "[paths]\ncount = 5\nseed = 7\n";
  const Spec spec = read(text, {"--paths.count", "1e4", "--grid.n=3,4", "--data.beta", "-1,0,0,2"});
  CHECK(spec.paths.count == 10000);
  CHECK(spec.paths.seed == 7);
  CHECK(spec.grid.N == std::vector<double>{3, 4});
  CHECK(spec.data.beta == std::vector<double>{-1, 0, 0, 2});

  const std::string table = least_sweep + "[data]\nlaw = file\nfile = table.csv\ntarget = y\n";
  CHECK(read(table, {"--data.law", "sphere"}).resolved == read(least_sweep).resolved);
}

TEST_CASE_FIXTURE(SweepFolder, "a table that the options choose brings its own dimension") {
  const std::string text = least_sweep + "[data]\ndim = 4\nspectrum = 0.25\n";
  std::vector<std::string> table{"--data.law=file", "--data.file", path / "table.csv"};
  CHECK(read(text, table).data.dim == 3);
  table.emplace_back("--data.dim=4");
  check_refusal([&] { read(text, table); }, "3 input columns, but data.dim is 4");

  const std::string stored =
      sweep_text(read(least_sweep + "[data]\nlaw = file\nfile = table.csv\ntarget = y\n"));
  CHECK(read(stored, {"--data.columns=b", "--data.labels=fitted"}).data.dim == 1);
}

TEST_CASE_FIXTURE(SweepFolder,
                  "files are found beside the sweep, and the stored sweep reads back") {
  const Spec spec = read(least_sweep +
                         "[data]\nlaw = file\nfile = table.csv\ntarget = 3\n"
                         "[model]\nwidth = 1\ninit = file\nweights = weights.txt\n");
  CHECK(spec.model.weights == std::vector<double>{1, 2, 3});
  CHECK(spec.data.beta[1] == doctest::Approx(3));
  CHECK(spec.resolved.at("data.target") == "3");
  CHECK(read(sweep_text(spec)).resolved == spec.resolved);
  check_refusal([&] { read(sweep_text(spec), {"--grid.depth", "2,3"}); }, "depth 3 need 4");
}

TEST_CASE_FIXTURE(SweepFolder, "a faulty file is refused with its line and full key") {
  const std::vector<std::pair<const char*, const char*>> faults{
      {"gama = 1", "line 7: unknown key 'grid.gama'; the nearest is grid.gamma"},
      {"count = 1", "the nearest is paths.count"},
      {"ETA = 1", "line 7: grid.eta is given twice"},
      {"r_unit: gamma", "line 7: 'r_unit: gamma' is neither"},
      {"[paths]\ncount =", "line 8: paths.count: the value is missing"},
      {"[paths]\ncount = 10#0", "paths.count: '10#0'"},
      {"[data]\nfile = table.csv", "line 8: data.file needs data.law = file"},
      {"[data]\nlaw = file", "data.file is required"},
      {"[data]\nlaw = file\nfile = none.csv", "none.csv: cannot read it: No such file"},
      {"[data]\nlaw = file\nfile = .", "Is a directory"},
      {"[data]\nlaw = file\nfile = table.csv\ndim = 2", "3 input columns, but data.dim is 2"},
      {"[data]\nlaw = file\nfile = table.csv\ntarget = y\nbeta = 1, 1",
       "data.beta and data.target"},
      {"[model]\ninit = file", "model.weights is required"}};
  for (const auto& fault : faults) {
    check_refusal([&] { read(least_sweep + fault.first); }, fault.second);
  }
  check_refusal([&] { read("[grid]\neta = 1"); }, "grid.r is required");
  check_refusal([&] { read(std::string("[\0g\0", 4)); }, "UTF-16");
}

TEST_CASE_FIXTURE(SweepFolder, "a faulty option is refused with its full key") {
  const std::vector<std::pair<std::vector<std::string>, const char*>> faults{
      {{"--paths.coun", "1"}, "the nearest is --paths.count"},
      {{"--eta=1"}, "the nearest is --grid.eta"},
      {{"--grid.eta"}, "grid.eta"},
      {{"--grid.r", "1", "--grid.r", "2"}, "grid.r"},
      {{"--grid.eta", "nan"}, "--grid.eta: 'nan'"},
      {{"--grid.r", "0"}, "--grid.r: 0 is not above 0"},
      {{"--grid.depth", "2.5"}, "--grid.depth: '2.5' is not a whole number of at least 1"},
      {{"--paths.count", "-1"}, "--paths.count: '-1'"},
      {{"--paths.count", "1e12"}, "above the limit"},
      {{"--model.kind", "gelu"}, "--model.kind: 'gelu' is not linear, tanh"},
      {{"--data.spectrum", "1,2,3"}, "data.spectrum: 3 value(s), but data.dim is 4"},
      {{"--data.spectrum", "0"}, "data.spectrum: every value is 0"},
      {{"--data.beta", "1"}, "data.beta: 1 value(s)"},
      {{"--grid.eta", "1..20000", "--grid.r", "1..20000"}, "4e+08 cells"},
      {{"--model.width", "1e6", "--grid.depth", "1000"}, "model.width = 1000000"}};
  for (const auto& fault : faults) {
    check_refusal([&] { read(least_sweep, fault.first); }, fault.second);
  }
}

}  // namespace sgdphase
