#include "explain.hpp"

#include <fmt/core.h>

#include <map>

#include "commands.hpp"
#include "sgdphase/config/one_cell.hpp"
#include "sgdphase/config/sweep_file.hpp"
#include "sgdphase/config/text.hpp"
#include "sgdphase/config/values.hpp"
#include "sgdphase/grid/grid.hpp"

namespace sgdphase {
namespace {

void declare_explain(boost::program_options::options_description& options) {
  auto add = options.add_options();
  add("delta", boost::program_options::value<std::string>()->value_name("DELTA"),
      "Also find the N and eta that guarantee convergence with probability 1 - DELTA (Theorem 5)");
  add("json", "Print JSON, with w0 and the points at which the constants are attained");
}

double read_delta(const std::string& text) {
  const double delta = read_real(text);
  if (delta <= 0 || delta >= 1) {
    throw InputError(fmt::format("{} is not strictly between 0 and 1; 0.05 asks for 95%", delta));
  }
  return delta;
}

Theorem5 explicit_theorem5(const Model& model, Site site, double delta) {
  const double r = site.gamma / 2;
  std::map<double, std::pair<ProvedBall, ProvedBall>> known;
  const auto at = [&](double N) {
    if (!known.contains(N)) {
      const Site there{N, site.gamma, site.depth};
      const auto landscape = model.landscape(there);
      const double f0 = model.start(there).loss;
      known[N] = {{landscape->paper(r), f0, r}, {landscape->proved(r), f0, r}};
    }
    return known[N];
  };
  const auto paper = [&](double N) { return at(N).first; };
  const auto proved = [&](double N) { return at(N).second; };
  return {delta, r, guarantee(paper, site.N, ExitBound::p, delta),
          guarantee(proved, site.N, ExitBound::p, delta),
          guarantee(proved, site.N, ExitBound::p_sharp, delta)};
}

Explanation explain_cell(const Model& model, const Grid& grid) {
  Explanation cell;
  cell.site = grid.site(0);
  cell.eta = grid.eta(0);
  cell.r = grid.radius(0);
  cell.start = model.start(cell.site);
  const auto landscape = model.landscape(cell.site);
  cell.ball = enclose_with_witnesses(*landscape, cell.r);

  const Enclosure& ball = cell.ball.constants;
  const double f0 = cell.start.loss;
  cell.a_min = {ball.proved.a_min, ball.attained.a_min, ball.paper.a_min};
  cell.b_max = {ball.attained.b_max, ball.proved.b_max, ball.paper.b_max};
  cell.g_max = {ball.attained.g_max, ball.proved.g_max, ball.paper.g_max};
  cell.verdict = judge(ball, f0, cell.r, cell.eta);
  cell.eta_max = largest_eta(ball, f0, cell.r);
  cell.binding = binding_condition(ball, f0, cell.r);
  cell.best = best_radius(*landscape, f0, cell.r, cell.eta);
  return cell;
}

int execute_explain(const Invocation& invocation) {
  const std::optional<double> delta = invocation.read("delta", read_delta);
  const Spec spec = read_sweep(invocation.file, invocation.options);
  require_one_cell(spec, scope::cell & ~scope::paths);
  const Grid grid = survey_alone(spec);
  const auto problem = Problems(spec).at(0);
  const Model* const model = problem->model.get();
  print_notes(spec.notes);

  Explanation cell = explain_cell(*model, grid);
  if (delta) cell.theorem5 = explicit_theorem5(*model, cell.site, *delta);
  invocation.has("json") ? print_explanation_json(cell, spec) : print_explanation(cell);
  return 0;
}

}  // namespace

const Command explain_command{"explain", Operand::sweep,
                              "Show the constants and conditions of one cell, and what to change",
                              declare_explain, execute_explain};

}  // namespace sgdphase
