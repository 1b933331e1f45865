// libFuzzer targets; the environment variable FUZZ_TARGET picks one. Any input must either be
// refused with an InputError or give a result that keeps the promises below.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "sgdphase/config/samples.hpp"
#include "sgdphase/config/sweep_file.hpp"
#include "sgdphase/config/table.hpp"
#include "sgdphase/config/weights.hpp"
#include "sgdphase/models/linear/model.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(what);
}

bool only_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double x) { return std::isfinite(x); });
}

void fuzz_sweep_file(std::istream& text) {
  const Spec draft = parse_sweep(text, "sweep.ini");
  for (const auto& axis : {draft.grid.eta, draft.grid.r, draft.grid.N, draft.grid.gamma}) {
    promise(!axis.empty() && axis[0] >= 0 && only_finite(axis), "an axis holds valid values");
    promise(std::ranges::adjacent_find(axis, std::greater_equal{}) == axis.end(), "an axis rises");
  }
}

/// The first three lines are the options, data.columns and data.target; the rest is the table.
void fuzz_table(std::istream& input) {
  Draft draft;
  draft.data.law = Law::file;
  std::string options;
  std::getline(input, options);
  const auto has = [&](char letter) { return options.find(letter) != options.npos; };
  draft.table.header = has('h') ? Header::present : has('n') ? Header::absent : Header::automatic;
  draft.table.labels = has('f') ? Labels::fitted : Labels::exact;
  draft.table.decimal = has(',') ? Decimal::comma : has('.') ? Decimal::point : Decimal::automatic;
  if (has(';')) draft.table.separator = Separator::semicolon;
  if (has('_')) draft.table.separator = Separator::space;
  if (has('k')) draft.table.skip = std::ranges::count(options, 'k') - 1;
  draft.table.standardize = has('s');
  std::getline(input, draft.table.columns);
  std::getline(input, draft.table.target);
  std::stringstream text;
  text << input.rdbuf();
  if (has('w')) {
    const WeightsFile weights = read_weights(text);
    check_weights_layout(weights, {3, 2, 2});
    return promise(only_finite(weights.numbers), "weights are finite");
  }
  read_table(text, draft);
  complete_data(draft);
  const Data& data = draft.data;
  promise(data.samples() > 0 && data.samples() * data.dim == data.inputs.size(), "rows are whole");
  promise(data.beta.size() == data.dim, "the linear network has its beta");
  promise(only_finite(data.inputs) && only_finite(data.labels) && only_finite(data.beta),
          "the data are finite");
}

}  // namespace

/// The parsers never make a model, and this spares compiling one.
std::unique_ptr<Model> linear_model(const ModelSettings& /*settings*/, const Data& /*data*/) {
  std::abort();
}

}  // namespace sgdphase

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace sgdphase;
  static const char* const target = std::getenv("FUZZ_TARGET");
  try {
    std::istringstream text(std::string(bytes, size));
    target != nullptr&& target == std::string_view("table") ? fuzz_table(text)
                                                            : fuzz_sweep_file(text);
  } catch (const InputError&) {
  }
  return 0;
}
