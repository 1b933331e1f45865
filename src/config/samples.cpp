#include "sgdphase/config/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sgdphase/problem/input_error.hpp"
#include "sgdphase/problem/input_law.hpp"

namespace sgdphase {
namespace {

/// Labels count as linear up to this relative misfit, which saving them with six digits can leave.
constexpr double rounding_misfit = 1e-5;

using SampleRows = Eigen::Map<RowMatrix>;

/// Row by row, since the columns of a long table are far apart in memory. Returns the number of
/// constant columns, which become 0.
Count standardize_columns(SampleRows X) {
  // Measured from the first row, a constant column is exactly 0 and a large offset costs no digits.
  X.rowwise() -= X.row(0).eval();
  Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(X.cols());
  for (const auto& row : X.rowwise()) sum += row;
  X.rowwise() -= (sum / X.rows()).eval();
  sum.setZero();
  for (const auto& row : X.rowwise()) sum += row.cwiseAbs2();
  const Eigen::RowVectorXd deviation = (sum / X.rows()).cwiseSqrt();
  X.array().rowwise() /= (deviation.array() > 0).select(deviation, 1).array().eval();
  return (deviation.array() == 0).count();
}

/// A column on a far smaller scale than the others would pass for rounding, and be left out of S.
void check_column_scales(const Matrix& S, Count rank) {
  if (rank == S.rows()) return;
  const Vector unit = (S.diagonal().array() > 0).select(S.diagonal().array().rsqrt(), 0);
  if (positive_spectrum(unit.asDiagonal() * S * unit.asDiagonal()).values.size() > rank) {
    throw InputError(
        "data.file: the columns' scales differ too much for a double to resolve the smaller ones. "
        "Set data.standardize = true");
  }
}

/// The least-squares β of least norm. Later passes mend what the normal equations lose to rounding.
Vector least_squares(const SampleRows& X, const Vector& labels, const Spectrum& S) {
  Vector beta = Vector::Zero(X.cols());
  for (int pass = 0; pass < 4; ++pass) {
    const Vector residuals = labels - X * beta;
    const Vector correlation = X.transpose() * residuals / X.rows();
    beta += S.vectors * (S.vectors.transpose() * correlation).cwiseQuotient(S.values);
  }
  return beta;
}

/// Refuses labels that break Assumption 2, unless their fit is asked for.
void judge_fit(Draft& draft, const Vector& labels, const Vector& fit) {
  const double misfit = (labels - fit).squaredNorm();
  const bool exact = draft.table.labels == Labels::exact;
  if (exact && misfit <= square(rounding_misfit) * labels.squaredNorm()) return;
  const double variance = (labels.array() - labels.mean()).square().sum();
  const double share = misfit == 0 ? 0 : misfit / (variance > 0 ? variance : labels.squaredNorm());
  const std::string loss = fmt::format(
      "discards {:.3g}% of the variance of {}{}", std::min(100 * share, 100.0), draft.table.target,
      draft.table.standardize ? "" : " (it has no intercept; data.standardize = true centres)");
  if (exact) {
    throw InputError(
        "data.target: no linear network fits these labels, which breaks Assumption 2. "
        "data.labels = fitted uses their least-squares fit instead, which " +
        loss);
  }
  draft.notes.push_back("data.labels = fitted: the least-squares fit " + loss);
}

void complete_samples(Draft& draft) {
  Data& data = draft.data;
  const SampleRows X(data.inputs.data(), data.inputs.size() / data.dim, data.dim);
  const bool has_target = !data.labels.empty();
  if (draft.table.standardize) {
    if (const Count constant = standardize_columns(X); constant > 0) {
      draft.notes.push_back(
          fmt::format("data.standardize: {} constant column(s) became 0", constant));
    }
    if (has_target) standardize_columns({data.labels.data(), X.rows(), 1});
  }
  if (draft.model.kind == "linear") {
    const Matrix S = second_moment(X);
    const Spectrum range = positive_spectrum(S);
    if (range.values.size() == 0) {
      throw InputError("data.file: every input is 0, so there is nothing to learn");
    }
    check_column_scales(S, range.values.size());
    if (has_target) {
      const Vector labels = as_vector(data.labels);
      const Vector beta = least_squares(X, labels, range);
      judge_fit(draft, labels, X * beta);
      data.beta.assign(beta.begin(), beta.end());
    }
  } else if (draft.table.labels == Labels::fitted) {
    draft.notes.emplace_back("data.labels = fitted is for the linear network only, and is ignored");
  }
  if (data.beta.empty()) return;
  const Vector labels = X * as_vector(data.beta);
  data.labels.assign(labels.begin(), labels.end());
}

void check_length(const char* key, const std::vector<double>& values, const Data& data) {
  if (std::ssize(values) == data.dim) return;
  throw InputError(fmt::format("{}: {} value(s), but {} {}", key, values.size(),
                               data.law == Law::file ? "the table's inputs are" : "data.dim is",
                               data.dim));
}

void complete_spectrum(Draft& draft) {
  std::vector<double>& spectrum = draft.data.spectrum;
  if (spectrum.empty()) spectrum = {1};
  if (spectrum.size() == 1) spectrum.resize(draft.data.dim, spectrum[0]);
  check_length("data.spectrum", spectrum, draft.data);
  const auto [least, most] = std::ranges::minmax(spectrum);
  if (most == 0) throw InputError("data.spectrum: every value is 0, so there is nothing to learn");
  draft.resolved["data.spectrum"] = list_text(least == most ? std::vector{most} : spectrum);
}

}  // namespace

void complete_data(Draft& draft) {
  Data& data = draft.data;
  if (data.dim == 0) data.dim = 4;
  draft.resolved["data.dim"] = std::to_string(data.dim);
  if (data.law != Law::file) complete_spectrum(draft);
  if (data.labels.empty()) {
    if (data.beta.empty()) data.beta.assign(data.dim, 1 / std::sqrt(data.dim));
    check_length("data.beta", data.beta, data);
    draft.resolved["data.beta"] = list_text(data.beta);
  }
  if (data.law == Law::file) complete_samples(draft);
}

}  // namespace sgdphase
